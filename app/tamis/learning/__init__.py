"""Arrays in, arrays out. Nothing here touches a database, the web or torch."""
