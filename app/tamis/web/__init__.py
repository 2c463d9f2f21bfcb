"""What all pages and API calls share: access rules, CSRF, CSP and rendering."""
