"""The name, logo, colours and legal links that customers see."""
