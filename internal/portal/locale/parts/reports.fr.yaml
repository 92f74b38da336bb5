
# Reports
