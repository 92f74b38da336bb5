
# Periods and approval
