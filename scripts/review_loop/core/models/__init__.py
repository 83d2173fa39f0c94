"""The door to models: the back ends behind one interface, their prices and their families."""
