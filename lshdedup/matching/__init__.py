"""From signatures to clusters: bands nominate, verification confirms, and rank decides who stays."""
