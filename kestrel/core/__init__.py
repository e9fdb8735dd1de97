"""What every app is written in: periods, refusals, and the API's and the admin's conventions."""
