"""What a page shows, as hashes, and the verdict on two pages that follows from it."""
