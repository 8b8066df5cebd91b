"""For studies that survey people during the day: what was heard around each prompt."""
