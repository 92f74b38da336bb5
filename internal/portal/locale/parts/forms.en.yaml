
# Forms
