"""All that a page shows, packed as integers, so that two pages can be told apart without their HTML."""
