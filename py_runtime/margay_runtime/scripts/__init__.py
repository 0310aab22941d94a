"""Userscripts: headers, URL patterns, and the installed set."""
