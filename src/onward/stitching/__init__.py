"""Joining a site's tracks into journeys."""
