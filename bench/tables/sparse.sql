\set columns 28
\ir numbered.sql
