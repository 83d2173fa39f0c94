"""What people do with lessons: look them up, check, add, confirm, retire, reassign and repair them."""
