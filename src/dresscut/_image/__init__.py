"""Pictures and planes: resampling, encoding and contact sheets."""
