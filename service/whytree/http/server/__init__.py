"""The process and its connections, on uvicorn."""
