\set columns 199
\ir numbered.sql
