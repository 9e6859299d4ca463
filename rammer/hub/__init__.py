"""What goes to the Hub: an endpoint's handler, a Space, and the upload."""
