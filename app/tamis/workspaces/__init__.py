"""What one preset alone needs: its own import, settings and result."""
