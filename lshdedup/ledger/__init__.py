"""A publishing queue's record of bodies, which never accepts the same one twice."""
