"""The repeated records of a listing page, found and aligned without examples."""
