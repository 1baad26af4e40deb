"""The user's OMNeT++ and INET: finding them, and building our library against them."""
