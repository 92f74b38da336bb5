
# Stored rows
