-- An id, and as many more columns as :columns says.
SELECT format('CREATE TABLE item (id bigint PRIMARY KEY, %s)',
    string_agg(format('c%s %s', c, (ARRAY['date', 'integer', 'text', 'numeric(10, 2)'])[c % 4 + 1]), ', ' ORDER BY c))
FROM generate_series(1, :columns) AS c \gexec
