from apps.metering.files.exports import Export

__all__ = ["Export"]
