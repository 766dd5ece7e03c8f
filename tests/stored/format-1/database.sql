CREATE TABLE public.t (
    id integer NOT NULL,
    v text
);
CREATE TABLE public.t_et (
    errorcode integer,
    errorfieldname text,
    dataparcel bytea,
    sqlstate text,
    errormsg text,
    sourcefile text,
    sourceline bigint,
    jobid text
);
COMMENT ON TABLE public.t_et IS 'Made by Convoy: error table 1, format 1';
CREATE TABLE public.t_ledger (
    run bigint NOT NULL,
    step text NOT NULL,
    file integer NOT NULL,
    byte_offset bigint NOT NULL,
    part integer NOT NULL,
    target text,
    path text,
    first_line bigint,
    hash bigint,
    bytes bigint,
    direct boolean,
    paused boolean DEFAULT false,
    read bigint,
    applied bigint,
    rejected bigint,
    violations bigint,
    malformed bigint,
    filtered bigint,
    duplicates bigint,
    staged bigint,
    logged bigint,
    error_records bytea
);
COMMENT ON TABLE public.t_ledger IS 'Made by Convoy: ledger, format 1';
CREATE TABLE public.t_ledger_work (
    place bigint NOT NULL,
    dataparcel bytea,
    errorcode integer,
    errorfieldname text,
    sqlstate text,
    errormsg text,
    v1 integer,
    v2 text
);
COMMENT ON TABLE public.t_ledger_work IS 'Made by Convoy: work table, format 1';
COMMENT ON COLUMN public.t_ledger_work.place IS 'e1759ac358e3548f';
CREATE TABLE public.t_uv (
    id integer,
    v text,
    errorcode integer,
    dataparcel bytea,
    sqlstate text,
    errormsg text,
    sourcefile text,
    sourceline bigint,
    jobid text
);
COMMENT ON TABLE public.t_uv IS 'Made by Convoy: error table 2, format 1';
COPY public.t (id, v) FROM stdin;
\.
COPY public.t_et (errorcode, errorfieldname, dataparcel, sqlstate, errormsg, sourcefile, sourceline, jobid) FROM stdin;
2679	id	\\x787c62	22P02	"x" is not a valid integer	in.txt	2	night-1
\.
COPY public.t_ledger (run, step, file, byte_offset, part, target, path, first_line, hash, bytes, direct, paused, read, applied, rejected, violations, malformed, filtered, duplicates, staged, logged, error_records) FROM stdin;
2921208292060230298	second	0	0	0	"public"."t"	in.txt	1	-2193263994328332185	12	f	t	3	0	1	0	0	0	0	2	0	\N
\.
COPY public.t_ledger_work (place, dataparcel, errorcode, errorfieldname, sqlstate, errormsg, v1, v2) FROM stdin;
1	\\x317c61	\N	\N	\N	\N	1	a
3	\\x317c63	\N	\N	\N	\N	1	c
2	\\x787c62	2679	id	22P02	"x" is not a valid integer	\N	\N
\.
COPY public.t_uv (id, v, errorcode, dataparcel, sqlstate, errormsg, sourcefile, sourceline, jobid) FROM stdin;
1	c	2801	\\x317c63	23505	an earlier row has the same key	in.txt	3	night-1
\.
ALTER TABLE ONLY public.t_ledger
    ADD CONSTRAINT t_ledger_pkey PRIMARY KEY (run, step, file, byte_offset, part);
ALTER TABLE ONLY public.t
    ADD CONSTRAINT t_pkey PRIMARY KEY (id);
