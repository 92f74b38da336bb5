-- psql -f files.sql, in the files' directory
\copy item FROM PROGRAM 'tail -q -n +2 part-*.csv' CSV
