"""Every table, the connection and the migrations."""
