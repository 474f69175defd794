"""An aquarium, built by code and run through the client as a game would be."""
