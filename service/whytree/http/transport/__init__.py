"""Reads bodies and sends answers, within the limits on time and memory."""
