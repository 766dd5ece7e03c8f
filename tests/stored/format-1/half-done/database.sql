CREATE TABLE public.t (
    id integer,
    v text
);
CREATE TABLE public.t_et (
    dataseq integer,
    dmlseq integer,
    smtseq integer,
    applyseq integer,
    sourceseq bigint,
    errorcode integer,
    errorfield text,
    hostdata bytea,
    sqlstate text,
    errormsg text,
    sourcefile text,
    sourceline bigint,
    jobid text,
    loadstarttime timestamp with time zone,
    rowinserttime timestamp with time zone
);
COMMENT ON TABLE public.t_et IS 'Made by Convoy: error table 1, format 1';
CREATE TABLE public.t_ledger_5d85d443 (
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
    error_records bytea,
    changes bigint[]
);
COMMENT ON TABLE public.t_ledger_5d85d443 IS 'Made by Convoy: ledger, format 1';
INSERT INTO public.t VALUES (1, 'a');
INSERT INTO public.t VALUES (2, 'b');
INSERT INTO public.t_ledger_5d85d443 VALUES (-8511146157986751890, 'MAIN_STEP', 0, 0, 0, '', 'in1.txt', 1, -2999351000508516719, 8, true, false, 2, 2, 0, 0, 0, 0, 0, 0, 0, NULL, '{0,0,2,0,0}');
ALTER TABLE ONLY public.t_ledger_5d85d443
    ADD CONSTRAINT t_ledger_5d85d443_pkey PRIMARY KEY (run, step, file, byte_offset, part);
