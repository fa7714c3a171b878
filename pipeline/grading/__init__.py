"""Finding submissions, comparing their outputs case by case, and scoring them."""
