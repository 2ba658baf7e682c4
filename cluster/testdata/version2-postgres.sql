-- A PostgreSQL database as version 2 left it when its workers were killed. It is never regenerated.
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE TYPE public.river_job_state AS ENUM (
    'available',
    'cancelled',
    'completed',
    'discarded',
    'pending',
    'retryable',
    'running',
    'scheduled'
);
CREATE FUNCTION public.river_job_state_in_bitmask(bitmask bit, state public.river_job_state) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT CASE state
        WHEN 'available' THEN get_bit(bitmask, 7)
        WHEN 'cancelled' THEN get_bit(bitmask, 6)
        WHEN 'completed' THEN get_bit(bitmask, 5)
        WHEN 'discarded' THEN get_bit(bitmask, 4)
        WHEN 'pending'   THEN get_bit(bitmask, 3)
        WHEN 'retryable' THEN get_bit(bitmask, 2)
        WHEN 'running'   THEN get_bit(bitmask, 1)
        WHEN 'scheduled' THEN get_bit(bitmask, 0)
        ELSE 0
    END = 1;
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.river_job (
    id bigint NOT NULL,
    state public.river_job_state DEFAULT 'available'::public.river_job_state NOT NULL,
    attempt smallint DEFAULT 0 NOT NULL,
    max_attempts smallint DEFAULT 25 NOT NULL,
    attempted_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finalized_at timestamp with time zone,
    scheduled_at timestamp with time zone DEFAULT now() NOT NULL,
    priority smallint DEFAULT 1 NOT NULL,
    args jsonb NOT NULL,
    attempted_by text[],
    errors jsonb[],
    kind text NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    queue text DEFAULT 'default'::text NOT NULL,
    tags character varying(255)[] DEFAULT '{}'::character varying[] NOT NULL,
    unique_key bytea,
    unique_states bit(8),
    CONSTRAINT finalized_or_finalized_at_null CHECK ((((finalized_at IS NULL) AND (state <> ALL (ARRAY['cancelled'::public.river_job_state, 'completed'::public.river_job_state, 'discarded'::public.river_job_state]))) OR ((finalized_at IS NOT NULL) AND (state = ANY (ARRAY['cancelled'::public.river_job_state, 'completed'::public.river_job_state, 'discarded'::public.river_job_state]))))),
    CONSTRAINT kind_length CHECK (((char_length(kind) > 0) AND (char_length(kind) < 128))),
    CONSTRAINT max_attempts_is_positive CHECK ((max_attempts > 0)),
    CONSTRAINT priority_in_range CHECK (((priority >= 1) AND (priority <= 4))),
    CONSTRAINT queue_length CHECK (((char_length(queue) > 0) AND (char_length(queue) < 128)))
);
CREATE SEQUENCE public.river_job_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.river_job_id_seq OWNED BY public.river_job.id;
CREATE UNLOGGED TABLE public.river_leader (
    elected_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    leader_id text NOT NULL,
    name text DEFAULT 'default'::text NOT NULL,
    CONSTRAINT leader_id_length CHECK (((char_length(leader_id) > 0) AND (char_length(leader_id) < 128))),
    CONSTRAINT name_length CHECK ((name = 'default'::text))
);
CREATE TABLE public.river_migration (
    line text NOT NULL,
    version bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT line_length CHECK (((char_length(line) > 0) AND (char_length(line) < 128))),
    CONSTRAINT version_gte_1 CHECK ((version >= 1))
);
CREATE TABLE public.river_notification (
    id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    payload text NOT NULL,
    topic text NOT NULL,
    CONSTRAINT topic_length CHECK (((length(topic) > 0) AND (length(topic) < 128)))
);
CREATE SEQUENCE public.river_notification_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.river_notification_id_seq OWNED BY public.river_notification.id;
CREATE TABLE public.river_queue (
    name text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    paused_at timestamp with time zone,
    updated_at timestamp with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL
);
CREATE TABLE public.urltrack_batches (
    schedule text NOT NULL COLLATE pg_catalog."C",
    number bigint NOT NULL,
    terms text NOT NULL,
    sites bigint NOT NULL,
    done bigint DEFAULT 0 NOT NULL,
    due bigint NOT NULL,
    started bigint NOT NULL,
    finished bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.urltrack_crawls (
    id bigint NOT NULL,
    identity text NOT NULL,
    start text NOT NULL,
    root text DEFAULT ''::text NOT NULL,
    cookies text DEFAULT ''::text NOT NULL,
    queued bigint NOT NULL,
    started bigint NOT NULL,
    finished bigint DEFAULT 0 NOT NULL,
    max_pages bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.urltrack_events (
    id bigint NOT NULL,
    outbox text NOT NULL COLLATE pg_catalog."C",
    event text NOT NULL
);
ALTER TABLE public.urltrack_events ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.urltrack_events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.urltrack_hosts (
    host text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL,
    used bigint NOT NULL,
    version bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.urltrack_pages (
    crawl bigint NOT NULL,
    url text NOT NULL COLLATE pg_catalog."C",
    record text NOT NULL
);
CREATE TABLE public.urltrack_progress (
    crawl bigint NOT NULL,
    shard integer NOT NULL,
    found bigint NOT NULL,
    done bigint NOT NULL,
    deep bigint NOT NULL
);
CREATE TABLE public.urltrack_results (
    schedule text NOT NULL COLLATE pg_catalog."C",
    batch bigint NOT NULL,
    place bigint NOT NULL,
    site text NOT NULL COLLATE pg_catalog."C",
    result text NOT NULL
);
CREATE TABLE public.urltrack_senders (
    outbox text NOT NULL COLLATE pg_catalog."C",
    worker text NOT NULL
);
CREATE TABLE public.urltrack_tasks (
    id bigint NOT NULL,
    queue text NOT NULL COLLATE pg_catalog."C",
    job bigint NOT NULL,
    stage text NOT NULL,
    target text NOT NULL,
    detail text DEFAULT ''::text NOT NULL,
    place bigint NOT NULL,
    deaths integer DEFAULT 0 NOT NULL,
    alone boolean DEFAULT false NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.01');
ALTER TABLE public.urltrack_tasks ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.urltrack_tasks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.urltrack_urls (
    crawl bigint NOT NULL,
    url text NOT NULL COLLATE pg_catalog."C",
    depth integer NOT NULL,
    lowered boolean DEFAULT false NOT NULL
);
CREATE TABLE public.urltrack_variants (
    crawl bigint NOT NULL,
    path text NOT NULL COLLATE pg_catalog."C",
    met bigint NOT NULL
);
CREATE TABLE public.urltrack_versions (
    version integer NOT NULL
);
CREATE TABLE public.urltrack_workers (
    id text NOT NULL,
    heartbeat bigint NOT NULL
);
ALTER TABLE ONLY public.river_job ALTER COLUMN id SET DEFAULT nextval('public.river_job_id_seq'::regclass);
ALTER TABLE ONLY public.river_notification ALTER COLUMN id SET DEFAULT nextval('public.river_notification_id_seq'::regclass);
INSERT INTO public.river_job VALUES
	(2, 'completed', 1, 25, '2027-01-04 17:59:58.250482+00', '2027-01-04 17:59:58.24639+00', '2027-01-04 17:59:58.255333+00', '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/n/1", "tasks": 2}', '{65O22BQ3YMPORYYJ63KJLOX6JJ}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_111423131460789', '{}', NULL, NULL),
	(1, 'completed', 1, 25, '2027-01-04 17:59:58.232934+00', '2027-01-04 17:59:58.228717+00', '2027-01-04 17:59:58.243957+00', '2000-01-01 00:00:00+00', 1, '{"first": "", "tasks": 1}', '{65O22BQ3YMPORYYJ63KJLOX6JJ}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_111423131460789', '{}', NULL, NULL),
	(8, 'running', 1, 25, '2027-01-04 17:59:58.309652+00', '2027-01-04 17:59:58.305065+00', NULL, '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/a", "tasks": 64}', '{XPTD6HS6GPN4BVZW6JDEELWLY3}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_68996060096339', '{}', NULL, NULL),
	(9, 'running', 1, 25, '2027-01-04 17:59:58.309652+00', '2027-01-04 17:59:58.305065+00', NULL, '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/p?61", "tasks": 39}', '{XPTD6HS6GPN4BVZW6JDEELWLY3}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_68996060096339', '{}', NULL, NULL),
	(10, 'running', 1, 25, '2027-01-04 17:59:58.322217+00', '2027-01-04 17:59:58.311999+00', NULL, '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/k/page", "tasks": 1}', '{K6GGUTVGKNKGN7IKMU675GHPIK}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_117430027372235', '{}', NULL, NULL),
	(11, 'running', 1, 25, '2027-01-04 17:59:58.332354+00', '2027-01-04 17:59:58.325514+00', NULL, '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/c", "tasks": 1}', '{XPTD6HS6GPN4BVZW6JDEELWLY3}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_68996060096339', '{}', NULL, NULL),
	(3, 'completed', 1, 25, '2027-01-04 17:59:58.288028+00', '2027-01-04 17:59:58.283296+00', '2027-01-04 17:59:58.29876+00', '2000-01-01 00:00:00+00', 1, '{"first": "", "tasks": 1}', '{XPTD6HS6GPN4BVZW6JDEELWLY3}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_68996060096339', '{}', NULL, NULL),
	(4, 'completed', 1, 25, '2027-01-04 17:59:58.295726+00', '2027-01-04 17:59:58.28705+00', '2027-01-04 17:59:58.307323+00', '2000-01-01 00:00:00+00', 1, '{"first": "", "tasks": 1}', '{K6GGUTVGKNKGN7IKMU675GHPIK}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_117430027372235', '{}', NULL, NULL),
	(5, 'completed', 1, 25, '2027-01-04 17:59:58.338832+00', '2027-01-04 17:59:58.29197+00', '2027-01-04 17:59:58.346586+00', '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/s/0", "tasks": 2}', '{IXX5HX3VUBRDLARW4U2UEAD7I6}', NULL, 'urltrack_tasks', '{}', 'urltrack_fetch_a468edfdd5df9f30d14d0d3a3afa8a88', '{}', NULL, NULL),
	(7, 'completed', 1, 25, '2027-01-04 17:59:58.338832+00', '2027-01-04 17:59:58.29197+00', '2027-01-04 17:59:58.346601+00', '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/s/4", "tasks": 2}', '{IXX5HX3VUBRDLARW4U2UEAD7I6}', NULL, 'urltrack_tasks', '{}', 'urltrack_fetch_a468edfdd5df9f30d14d0d3a3afa8a88', '{}', NULL, NULL),
	(6, 'completed', 1, 25, '2027-01-04 17:59:58.338832+00', '2027-01-04 17:59:58.29197+00', '2027-01-04 17:59:58.346632+00', '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/s/2", "tasks": 2}', '{IXX5HX3VUBRDLARW4U2UEAD7I6}', NULL, 'urltrack_tasks', '{}', 'urltrack_fetch_a468edfdd5df9f30d14d0d3a3afa8a88', '{}', NULL, NULL),
	(13, 'running', 1, 25, '2027-01-04 17:59:59.322751+00', '2027-01-04 17:59:59.315652+00', NULL, '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/p?23", "tasks": 2}', '{XPTD6HS6GPN4BVZW6JDEELWLY3}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_68996060096339', '{}', NULL, NULL),
	(14, 'running', 1, 25, '2027-01-04 17:59:59.322751+00', '2027-01-04 17:59:59.315652+00', NULL, '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/p?25", "tasks": 2}', '{XPTD6HS6GPN4BVZW6JDEELWLY3}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_68996060096339', '{}', NULL, NULL),
	(15, 'running', 1, 25, '2027-01-04 17:59:59.322751+00', '2027-01-04 17:59:59.315652+00', NULL, '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/p?27", "tasks": 2}', '{XPTD6HS6GPN4BVZW6JDEELWLY3}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_68996060096339', '{}', NULL, NULL),
	(16, 'running', 1, 25, '2027-01-04 17:59:59.322751+00', '2027-01-04 17:59:59.315652+00', NULL, '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/p?29", "tasks": 2}', '{XPTD6HS6GPN4BVZW6JDEELWLY3}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_68996060096339', '{}', NULL, NULL),
	(12, 'running', 1, 25, '2027-01-04 17:59:59.348083+00', '2027-01-04 17:59:59.290089+00', NULL, '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/s/0", "tasks": 6}', '{IXX5HX3VUBRDLARW4U2UEAD7I6}', NULL, 'urltrack_tasks', '{}', 'urltrack_fetch_a468edfdd5df9f30d14d0d3a3afa8a88', '{}', NULL, NULL),
	(17, 'running', 1, 25, '2027-01-04 17:59:59.322751+00', '2027-01-04 17:59:59.315652+00', NULL, '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/p?31", "tasks": 2}', '{XPTD6HS6GPN4BVZW6JDEELWLY3}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_68996060096339', '{}', NULL, NULL),
	(18, 'running', 1, 25, '2027-01-04 17:59:59.322751+00', '2027-01-04 17:59:59.315652+00', NULL, '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/p?33", "tasks": 2}', '{XPTD6HS6GPN4BVZW6JDEELWLY3}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_68996060096339', '{}', NULL, NULL),
	(19, 'running', 1, 25, '2027-01-04 17:59:59.322751+00', '2027-01-04 17:59:59.315652+00', NULL, '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/p?35", "tasks": 2}', '{XPTD6HS6GPN4BVZW6JDEELWLY3}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_68996060096339', '{}', NULL, NULL),
	(20, 'running', 1, 25, '2027-01-04 17:59:59.322751+00', '2027-01-04 17:59:59.315652+00', NULL, '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/p?37", "tasks": 2}', '{XPTD6HS6GPN4BVZW6JDEELWLY3}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_68996060096339', '{}', NULL, NULL),
	(21, 'running', 1, 25, '2027-01-04 17:59:59.322751+00', '2027-01-04 17:59:59.315652+00', NULL, '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/p?39", "tasks": 2}', '{XPTD6HS6GPN4BVZW6JDEELWLY3}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_68996060096339', '{}', NULL, NULL),
	(22, 'running', 1, 25, '2027-01-04 17:59:59.322751+00', '2027-01-04 17:59:59.315652+00', NULL, '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/p?41", "tasks": 2}', '{XPTD6HS6GPN4BVZW6JDEELWLY3}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_68996060096339', '{}', NULL, NULL),
	(23, 'running', 1, 25, '2027-01-04 17:59:59.322751+00', '2027-01-04 17:59:59.315652+00', NULL, '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/p?43", "tasks": 2}', '{XPTD6HS6GPN4BVZW6JDEELWLY3}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_68996060096339', '{}', NULL, NULL),
	(24, 'running', 1, 25, '2027-01-04 17:59:59.322751+00', '2027-01-04 17:59:59.315652+00', NULL, '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/p?45", "tasks": 2}', '{XPTD6HS6GPN4BVZW6JDEELWLY3}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_68996060096339', '{}', NULL, NULL),
	(25, 'running', 1, 25, '2027-01-04 17:59:59.322751+00', '2027-01-04 17:59:59.315652+00', NULL, '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/p?47", "tasks": 2}', '{XPTD6HS6GPN4BVZW6JDEELWLY3}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_68996060096339', '{}', NULL, NULL),
	(26, 'running', 1, 25, '2027-01-04 17:59:59.322751+00', '2027-01-04 17:59:59.315652+00', NULL, '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/p?49", "tasks": 2}', '{XPTD6HS6GPN4BVZW6JDEELWLY3}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_68996060096339', '{}', NULL, NULL),
	(27, 'running', 1, 25, '2027-01-04 17:59:59.322751+00', '2027-01-04 17:59:59.315652+00', NULL, '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/p?51", "tasks": 2}', '{XPTD6HS6GPN4BVZW6JDEELWLY3}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_68996060096339', '{}', NULL, NULL),
	(28, 'running', 1, 25, '2027-01-04 17:59:59.322751+00', '2027-01-04 17:59:59.315652+00', NULL, '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/p?53", "tasks": 2}', '{XPTD6HS6GPN4BVZW6JDEELWLY3}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_68996060096339', '{}', NULL, NULL),
	(29, 'running', 1, 25, '2027-01-04 17:59:59.322751+00', '2027-01-04 17:59:59.315652+00', NULL, '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/p?55", "tasks": 2}', '{XPTD6HS6GPN4BVZW6JDEELWLY3}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_68996060096339', '{}', NULL, NULL),
	(30, 'running', 1, 25, '2027-01-04 17:59:59.322751+00', '2027-01-04 17:59:59.315652+00', NULL, '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/p?57", "tasks": 2}', '{XPTD6HS6GPN4BVZW6JDEELWLY3}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_68996060096339', '{}', NULL, NULL),
	(31, 'running', 1, 25, '2027-01-04 17:59:59.322751+00', '2027-01-04 17:59:59.315652+00', NULL, '2000-01-01 00:00:00+00', 1, '{"first": "http://127.0.0.1:18765/p?59", "tasks": 2}', '{XPTD6HS6GPN4BVZW6JDEELWLY3}', NULL, 'urltrack_tasks', '{}', 'urltrack_crawl_68996060096339', '{}', NULL, NULL);
INSERT INTO public.river_leader VALUES
	('2027-01-04 17:59:58.277858+00', '2027-01-04 18:00:18.281587+00', 'IXX5HX3VUBRDLARW4U2UEAD7I6', 'default');
INSERT INTO public.river_migration VALUES
	('main', 1, '2027-01-04 17:59:58.150288+00'),
	('main', 2, '2027-01-04 17:59:58.161169+00'),
	('main', 3, '2027-01-04 17:59:58.171103+00'),
	('main', 4, '2027-01-04 17:59:58.1726+00'),
	('main', 5, '2027-01-04 17:59:58.176391+00'),
	('main', 6, '2027-01-04 17:59:58.184218+00'),
	('main', 7, '2027-01-04 17:59:58.186129+00'),
	('main', 8, '2027-01-04 17:59:58.190559+00');
INSERT INTO public.river_queue VALUES
	('urltrack_crawl_111423131460789', '2027-01-04 17:59:58.220919+00', '{}', NULL, '2027-01-04 17:59:58.220919+00'),
	('urltrack_fetch_a468edfdd5df9f30d14d0d3a3afa8a88', '2027-01-04 17:59:58.279469+00', '{}', NULL, '2027-01-04 17:59:58.279469+00'),
	('urltrack_crawl_68996060096339', '2027-01-04 17:59:58.28475+00', '{}', NULL, '2027-01-04 17:59:58.28475+00'),
	('urltrack_crawl_117430027372235', '2027-01-04 17:59:58.287771+00', '{}', NULL, '2027-01-04 17:59:58.287771+00');
INSERT INTO public.urltrack_batches VALUES
	('conf', 1, '{"list":["jazz"]}', 6, 6, 1799085598285, 1799085598285, 1799085598346),
	('conf', 2, '{"list":["jazz"]}', 6, 3, 1799085599285, 1799085599286, 0);
INSERT INTO public.urltrack_crawls VALUES
	(111423131460789, '867baad8971ae21d09f96f25a43aa94f', 'http://127.0.0.1:18765/n/0', 'http://127.0.0.1:18765/n/0', '', 3, 1799085598214, 1799085598259, 3),
	(117430027372235, '92ca25134ed09b422615e212e043e648', 'http://127.0.0.1:18765/k/', 'http://127.0.0.1:18765/k/', '', 2, 1799085598277, 0, 100000),
	(68996060096339, '75b970328d62ab72fd0fea7d3633e9a0', 'http://127.0.0.1:18765/', 'http://127.0.0.1:18765/', 'member=100%25', 105, 1799085598277, 0, 100000);
INSERT INTO public.urltrack_hosts VALUES
	('127.0.0.1:18765', '{"lastStart":1799085598369,"shares":{"IXX5HX3VUBRDLARW4U2UEAD7I6":{"held":3,"wanted":3},"K6GGUTVGKNKGN7IKMU675GHPIK":{"held":1,"wanted":1},"XPTD6HS6GPN4BVZW6JDEELWLY3":{"held":64,"wanted":64}},"paces":{}}', 1799085600366, 10);
INSERT INTO public.urltrack_pages VALUES
	(111423131460789, 'http://127.0.0.1:18765/n/0', '{"url":"http://127.0.0.1:18765/n/0","title":"/n/0","links":["http://127.0.0.1:18765/n/1","http://127.0.0.1:18765/n/2"]}'),
	(111423131460789, 'http://127.0.0.1:18765/n/2', '{"url":"http://127.0.0.1:18765/n/2","title":"/n/2","links":["http://127.0.0.1:18765/n/5","http://127.0.0.1:18765/n/6"]}'),
	(111423131460789, 'http://127.0.0.1:18765/n/1', '{"url":"http://127.0.0.1:18765/n/1","title":"/n/1","links":["http://127.0.0.1:18765/n/3","http://127.0.0.1:18765/n/4"]}'),
	(68996060096339, 'http://127.0.0.1:18765/', '{"url":"http://127.0.0.1:18765/","title":"/","links":["http://127.0.0.1:18765/a","http://127.0.0.1:18765/old","http://127.0.0.1:18765/b","http://127.0.0.1:18765/p?0","http://127.0.0.1:18765/p?1","http://127.0.0.1:18765/p?2","http://127.0.0.1:18765/p?3","http://127.0.0.1:18765/p?4","http://127.0.0.1:18765/p?5","http://127.0.0.1:18765/p?6","http://127.0.0.1:18765/p?7","http://127.0.0.1:18765/p?8","http://127.0.0.1:18765/p?9","http://127.0.0.1:18765/p?10","http://127.0.0.1:18765/p?11","http://127.0.0.1:18765/p?12","http://127.0.0.1:18765/p?13","http://127.0.0.1:18765/p?14","http://127.0.0.1:18765/p?15","http://127.0.0.1:18765/p?16","http://127.0.0.1:18765/p?17","http://127.0.0.1:18765/p?18","http://127.0.0.1:18765/p?19","http://127.0.0.1:18765/p?20","http://127.0.0.1:18765/p?21","http://127.0.0.1:18765/p?22","http://127.0.0.1:18765/p?23","http://127.0.0.1:18765/p?24","http://127.0.0.1:18765/p?25","http://127.0.0.1:18765/p?26","http://127.0.0.1:18765/p?27","http://127.0.0.1:18765/p?28","http://127.0.0.1:18765/p?29","http://127.0.0.1:18765/p?30","http://127.0.0.1:18765/p?31","http://127.0.0.1:18765/p?32","http://127.0.0.1:18765/p?33","http://127.0.0.1:18765/p?34","http://127.0.0.1:18765/p?35","http://127.0.0.1:18765/p?36","http://127.0.0.1:18765/p?37","http://127.0.0.1:18765/p?38","http://127.0.0.1:18765/p?39","http://127.0.0.1:18765/p?40","http://127.0.0.1:18765/p?41","http://127.0.0.1:18765/p?42","http://127.0.0.1:18765/p?43","http://127.0.0.1:18765/p?44","http://127.0.0.1:18765/p?45","http://127.0.0.1:18765/p?46","http://127.0.0.1:18765/p?47","http://127.0.0.1:18765/p?48","http://127.0.0.1:18765/p?49","http://127.0.0.1:18765/p?50","http://127.0.0.1:18765/p?51","http://127.0.0.1:18765/p?52","http://127.0.0.1:18765/p?53","http://127.0.0.1:18765/p?54","http://127.0.0.1:18765/p?55","http://127.0.0.1:18765/p?56","http://127.0.0.1:18765/p?57","http://127.0.0.1:18765/p?58","http://127.0.0.1:18765/p?59","http://127.0.0.1:18765/p?60","http://127.0.0.1:18765/p?61","http://127.0.0.1:18765/p?62","http://127.0.0.1:18765/p?63","http://127.0.0.1:18765/p?64","http://127.0.0.1:18765/p?65","http://127.0.0.1:18765/p?66","http://127.0.0.1:18765/p?67","http://127.0.0.1:18765/p?68","http://127.0.0.1:18765/p?69","http://127.0.0.1:18765/p?70","http://127.0.0.1:18765/p?71","http://127.0.0.1:18765/p?72","http://127.0.0.1:18765/p?73","http://127.0.0.1:18765/p?74","http://127.0.0.1:18765/p?75","http://127.0.0.1:18765/p?76","http://127.0.0.1:18765/p?77","http://127.0.0.1:18765/p?78","http://127.0.0.1:18765/p?79","http://127.0.0.1:18765/p?80","http://127.0.0.1:18765/p?81","http://127.0.0.1:18765/p?82","http://127.0.0.1:18765/p?83","http://127.0.0.1:18765/p?84","http://127.0.0.1:18765/p?85","http://127.0.0.1:18765/p?86","http://127.0.0.1:18765/p?87","http://127.0.0.1:18765/p?88","http://127.0.0.1:18765/p?89","http://127.0.0.1:18765/p?90","http://127.0.0.1:18765/p?91","http://127.0.0.1:18765/p?92","http://127.0.0.1:18765/p?93","http://127.0.0.1:18765/p?94","http://127.0.0.1:18765/p?95","http://127.0.0.1:18765/p?96","http://127.0.0.1:18765/p?97","http://127.0.0.1:18765/p?98","http://127.0.0.1:18765/p?99","http://127.0.0.1:18765/p?100","http://127.0.0.1:18765/p?101","http://127.0.0.1:18765/p?102","http://127.0.0.1:18765/p?103","http://127.0.0.1:18765/p?104"]}'),
	(117430027372235, 'http://127.0.0.1:18765/k/', '{"url":"http://127.0.0.1:18765/k/","links":["http://127.0.0.1:18765/k/page"],"refs":[{"href":"page","url":"http://127.0.0.1:18765/k/page"},{"href":"picture.png","url":"http://127.0.0.1:18765/k/picture.png","kind":2}],"hasAnchors":true}'),
	(68996060096339, 'http://127.0.0.1:18765/a', '{"url":"http://127.0.0.1:18765/a","title":"/a","links":["http://127.0.0.1:18765/c"]}');
INSERT INTO public.urltrack_progress VALUES
	(111423131460789, 23, 1, 0, 0),
	(111423131460789, 29, 0, 1, 0),
	(111423131460789, 27, 2, 1, 0),
	(111423131460789, 20, 2, 1, 0),
	(68996060096339, 31, 1, 0, 0),
	(117430027372235, 3, 1, 0, 0),
	(68996060096339, 21, 0, 1, 0),
	(117430027372235, 27, 0, 1, 0),
	(68996060096339, 1, 108, 1, 0);
INSERT INTO public.urltrack_results VALUES
	('conf', 1, 4, '978a0cb46c24f3e245c8b91c008fc18f', '{"url":"http://127.0.0.1:18765/s/4","time":"2027-01-04T17:59:58.343359599Z","counts":{"jazz":1},"matches":{"jazz":[{"text":"jazz","context":"jazz"}]},"finalURL":"http://127.0.0.1:18765/s/4","status":200,"elapsed":412435,"version":{"landing":{"url":"http://127.0.0.1:18765/s/4"},"counter":"*urltrack.TermCounter dcdf01402da3887c","rules":2,"terms":"2zaDig=="}}'),
	('conf', 1, 1, '8c877a052c8f4877f42ccf242419c0b9', '{"url":"http://127.0.0.1:18765/s/1","time":"2027-01-04T17:59:58.343425778Z","counts":{"jazz":1},"matches":{"jazz":[{"text":"jazz","context":"jazz"}]},"finalURL":"http://127.0.0.1:18765/s/1","status":200,"elapsed":530512,"version":{"landing":{"url":"http://127.0.0.1:18765/s/1"},"counter":"*urltrack.TermCounter dcdf01402da3887c","rules":2,"terms":"2zaDig=="}}'),
	('conf', 1, 0, '2e03aed1fc56775a4e9d90284bec3eb2', '{"url":"http://127.0.0.1:18765/s/0","time":"2027-01-04T17:59:58.343475272Z","counts":{"jazz":1},"matches":{"jazz":[{"text":"jazz","context":"jazz"}]},"finalURL":"http://127.0.0.1:18765/s/0","status":200,"elapsed":408789,"version":{"landing":{"url":"http://127.0.0.1:18765/s/0"},"counter":"*urltrack.TermCounter dcdf01402da3887c","rules":2,"terms":"2zaDig=="}}'),
	('conf', 1, 5, '540774e785e6f041f559ab622f5c381c', '{"url":"http://127.0.0.1:18765/s/5","time":"2027-01-04T17:59:58.343492718Z","counts":{"jazz":1},"matches":{"jazz":[{"text":"jazz","context":"jazz"}]},"finalURL":"http://127.0.0.1:18765/s/5","status":200,"elapsed":423081,"version":{"landing":{"url":"http://127.0.0.1:18765/s/5"},"counter":"*urltrack.TermCounter dcdf01402da3887c","rules":2,"terms":"2zaDig=="}}'),
	('conf', 1, 2, '2542754ebd58a947915a63186aabe4d2', '{"url":"http://127.0.0.1:18765/s/2","time":"2027-01-04T17:59:58.343697193Z","counts":{"jazz":1},"matches":{"jazz":[{"text":"jazz","context":"jazz"}]},"finalURL":"http://127.0.0.1:18765/s/2","status":200,"elapsed":53279,"version":{"landing":{"url":"http://127.0.0.1:18765/s/2"},"counter":"*urltrack.TermCounter dcdf01402da3887c","rules":2,"terms":"2zaDig=="}}'),
	('conf', 1, 3, 'ac2028f7a5e19fe57b4cb2fb56567389', '{"url":"http://127.0.0.1:18765/s/3","time":"2027-01-04T17:59:58.343766917Z","counts":{"jazz":1},"matches":{"jazz":[{"text":"jazz","context":"jazz"}]},"finalURL":"http://127.0.0.1:18765/s/3","status":200,"elapsed":68702,"version":{"landing":{"url":"http://127.0.0.1:18765/s/3"},"counter":"*urltrack.TermCounter dcdf01402da3887c","rules":2,"terms":"2zaDig=="}}'),
	('conf', 2, 2, '2542754ebd58a947915a63186aabe4d2', '{"url":"http://127.0.0.1:18765/s/2","time":"2027-01-04T17:59:59.353557738Z","counts":{"jazz":1},"previous":{"jazz":1},"matches":{"jazz":[{"text":"jazz","context":"jazz"}]},"finalURL":"http://127.0.0.1:18765/s/2","status":200,"elapsed":195051,"version":{"landing":{"url":"http://127.0.0.1:18765/s/2"},"counter":"*urltrack.TermCounter dcdf01402da3887c","rules":2,"terms":"2zaDig=="}}'),
	('conf', 2, 0, '2e03aed1fc56775a4e9d90284bec3eb2', '{"url":"http://127.0.0.1:18765/s/0","time":"2027-01-04T17:59:59.353569306Z","counts":{"jazz":1},"previous":{"jazz":1},"matches":{"jazz":[{"text":"jazz","context":"jazz"}]},"finalURL":"http://127.0.0.1:18765/s/0","status":200,"elapsed":264428,"version":{"landing":{"url":"http://127.0.0.1:18765/s/0"},"counter":"*urltrack.TermCounter dcdf01402da3887c","rules":2,"terms":"2zaDig=="}}'),
	('conf', 2, 1, '8c877a052c8f4877f42ccf242419c0b9', '{"url":"http://127.0.0.1:18765/s/1","time":"2027-01-04T17:59:59.353696175Z","counts":{"jazz":1},"previous":{"jazz":1},"matches":{"jazz":[{"text":"jazz","context":"jazz"}]},"finalURL":"http://127.0.0.1:18765/s/1","status":200,"elapsed":398856,"version":{"landing":{"url":"http://127.0.0.1:18765/s/1"},"counter":"*urltrack.TermCounter dcdf01402da3887c","rules":2,"terms":"2zaDig=="}}');
INSERT INTO public.urltrack_tasks OVERRIDING SYSTEM VALUE VALUES
	(11, 'urltrack_crawl_111423131460789', -1, 'deferred', 'http://127.0.0.1:18765/n/5', 'http://127.0.0.1:18765/n/2', 2, 0, false),
	(12, 'urltrack_crawl_111423131460789', -1, 'deferred', 'http://127.0.0.1:18765/n/6', 'http://127.0.0.1:18765/n/2', 2, 0, false),
	(13, 'urltrack_crawl_111423131460789', -1, 'deferred', 'http://127.0.0.1:18765/n/3', 'http://127.0.0.1:18765/n/1', 2, 0, false),
	(14, 'urltrack_crawl_111423131460789', -1, 'deferred', 'http://127.0.0.1:18765/n/4', 'http://127.0.0.1:18765/n/1', 2, 0, false),
	(145, 'urltrack_crawl_117430027372235', -2, '', 'inside:http://127.0.0.1:18765/k/picture.png', 'http://127.0.0.1:18765/k/', 0, 0, false),
	(249, 'urltrack_crawl_117430027372235', 10, '', 'http://127.0.0.1:18765/k/page', 'http://127.0.0.1:18765/k/', 1, 0, false),
	(252, 'urltrack_crawl_68996060096339', 11, '', 'http://127.0.0.1:18765/c', 'http://127.0.0.1:18765/a', 2, 0, false),
	(262, 'urltrack_fetch_a468edfdd5df9f30d14d0d3a3afa8a88', 12, '', 'http://127.0.0.1:18765/s/3', '[]', 3, 0, false),
	(263, 'urltrack_fetch_a468edfdd5df9f30d14d0d3a3afa8a88', 12, '', 'http://127.0.0.1:18765/s/4', '[]', 4, 0, false),
	(139, 'urltrack_crawl_68996060096339', -111, 'deferred', 'http://127.0.0.1:18765/p?100', 'http://127.0.0.1:18765/', 1, 0, false),
	(140, 'urltrack_crawl_68996060096339', -112, 'deferred', 'http://127.0.0.1:18765/p?101', 'http://127.0.0.1:18765/', 1, 0, false),
	(141, 'urltrack_crawl_68996060096339', -113, 'deferred', 'http://127.0.0.1:18765/p?102', 'http://127.0.0.1:18765/', 1, 0, false),
	(142, 'urltrack_crawl_68996060096339', -114, 'deferred', 'http://127.0.0.1:18765/p?103', 'http://127.0.0.1:18765/', 1, 0, false),
	(143, 'urltrack_crawl_68996060096339', -115, 'deferred', 'http://127.0.0.1:18765/p?104', 'http://127.0.0.1:18765/', 1, 0, false),
	(147, 'urltrack_crawl_68996060096339', 8, '', 'http://127.0.0.1:18765/old', 'http://127.0.0.1:18765/', 1, 0, false),
	(148, 'urltrack_crawl_68996060096339', 8, '', 'http://127.0.0.1:18765/b', 'http://127.0.0.1:18765/', 1, 0, false),
	(149, 'urltrack_crawl_68996060096339', 8, '', 'http://127.0.0.1:18765/p?0', 'http://127.0.0.1:18765/', 1, 0, false),
	(150, 'urltrack_crawl_68996060096339', 8, '', 'http://127.0.0.1:18765/p?1', 'http://127.0.0.1:18765/', 1, 0, false),
	(151, 'urltrack_crawl_68996060096339', 8, '', 'http://127.0.0.1:18765/p?2', 'http://127.0.0.1:18765/', 1, 0, false),
	(152, 'urltrack_crawl_68996060096339', 8, '', 'http://127.0.0.1:18765/p?3', 'http://127.0.0.1:18765/', 1, 0, false),
	(153, 'urltrack_crawl_68996060096339', 8, '', 'http://127.0.0.1:18765/p?4', 'http://127.0.0.1:18765/', 1, 0, false),
	(154, 'urltrack_crawl_68996060096339', 8, '', 'http://127.0.0.1:18765/p?5', 'http://127.0.0.1:18765/', 1, 0, false),
	(155, 'urltrack_crawl_68996060096339', 8, '', 'http://127.0.0.1:18765/p?6', 'http://127.0.0.1:18765/', 1, 0, false),
	(156, 'urltrack_crawl_68996060096339', 8, '', 'http://127.0.0.1:18765/p?7', 'http://127.0.0.1:18765/', 1, 0, false),
	(157, 'urltrack_crawl_68996060096339', 8, '', 'http://127.0.0.1:18765/p?8', 'http://127.0.0.1:18765/', 1, 0, false),
	(158, 'urltrack_crawl_68996060096339', 8, '', 'http://127.0.0.1:18765/p?9', 'http://127.0.0.1:18765/', 1, 0, false),
	(159, 'urltrack_crawl_68996060096339', 8, '', 'http://127.0.0.1:18765/p?10', 'http://127.0.0.1:18765/', 1, 0, false),
	(160, 'urltrack_crawl_68996060096339', 8, '', 'http://127.0.0.1:18765/p?11', 'http://127.0.0.1:18765/', 1, 0, false),
	(161, 'urltrack_crawl_68996060096339', 8, '', 'http://127.0.0.1:18765/p?12', 'http://127.0.0.1:18765/', 1, 0, false),
	(162, 'urltrack_crawl_68996060096339', 8, '', 'http://127.0.0.1:18765/p?13', 'http://127.0.0.1:18765/', 1, 0, false),
	(163, 'urltrack_crawl_68996060096339', 8, '', 'http://127.0.0.1:18765/p?14', 'http://127.0.0.1:18765/', 1, 0, false),
	(164, 'urltrack_crawl_68996060096339', 8, '', 'http://127.0.0.1:18765/p?15', 'http://127.0.0.1:18765/', 1, 0, false),
	(165, 'urltrack_crawl_68996060096339', 8, '', 'http://127.0.0.1:18765/p?16', 'http://127.0.0.1:18765/', 1, 0, false),
	(166, 'urltrack_crawl_68996060096339', 8, '', 'http://127.0.0.1:18765/p?17', 'http://127.0.0.1:18765/', 1, 0, false),
	(167, 'urltrack_crawl_68996060096339', 8, '', 'http://127.0.0.1:18765/p?18', 'http://127.0.0.1:18765/', 1, 0, false),
	(168, 'urltrack_crawl_68996060096339', 8, '', 'http://127.0.0.1:18765/p?19', 'http://127.0.0.1:18765/', 1, 0, false),
	(169, 'urltrack_crawl_68996060096339', 8, '', 'http://127.0.0.1:18765/p?20', 'http://127.0.0.1:18765/', 1, 0, false),
	(170, 'urltrack_crawl_68996060096339', 8, '', 'http://127.0.0.1:18765/p?21', 'http://127.0.0.1:18765/', 1, 0, false),
	(171, 'urltrack_crawl_68996060096339', 8, '', 'http://127.0.0.1:18765/p?22', 'http://127.0.0.1:18765/', 1, 0, false),
	(210, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?61', 'http://127.0.0.1:18765/', 1, 0, false),
	(211, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?62', 'http://127.0.0.1:18765/', 1, 0, false),
	(212, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?63', 'http://127.0.0.1:18765/', 1, 0, false),
	(213, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?64', 'http://127.0.0.1:18765/', 1, 0, false),
	(214, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?65', 'http://127.0.0.1:18765/', 1, 0, false),
	(215, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?66', 'http://127.0.0.1:18765/', 1, 0, false),
	(216, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?67', 'http://127.0.0.1:18765/', 1, 0, false),
	(217, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?68', 'http://127.0.0.1:18765/', 1, 0, false),
	(218, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?69', 'http://127.0.0.1:18765/', 1, 0, false),
	(219, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?70', 'http://127.0.0.1:18765/', 1, 0, false),
	(220, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?71', 'http://127.0.0.1:18765/', 1, 0, false),
	(221, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?72', 'http://127.0.0.1:18765/', 1, 0, false),
	(222, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?73', 'http://127.0.0.1:18765/', 1, 0, false),
	(223, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?74', 'http://127.0.0.1:18765/', 1, 0, false),
	(224, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?75', 'http://127.0.0.1:18765/', 1, 0, false),
	(225, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?76', 'http://127.0.0.1:18765/', 1, 0, false),
	(226, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?77', 'http://127.0.0.1:18765/', 1, 0, false),
	(227, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?78', 'http://127.0.0.1:18765/', 1, 0, false),
	(228, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?79', 'http://127.0.0.1:18765/', 1, 0, false),
	(229, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?80', 'http://127.0.0.1:18765/', 1, 0, false),
	(230, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?81', 'http://127.0.0.1:18765/', 1, 0, false),
	(231, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?82', 'http://127.0.0.1:18765/', 1, 0, false),
	(232, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?83', 'http://127.0.0.1:18765/', 1, 0, false),
	(233, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?84', 'http://127.0.0.1:18765/', 1, 0, false),
	(234, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?85', 'http://127.0.0.1:18765/', 1, 0, false),
	(235, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?86', 'http://127.0.0.1:18765/', 1, 0, false),
	(236, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?87', 'http://127.0.0.1:18765/', 1, 0, false),
	(237, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?88', 'http://127.0.0.1:18765/', 1, 0, false),
	(238, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?89', 'http://127.0.0.1:18765/', 1, 0, false),
	(239, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?90', 'http://127.0.0.1:18765/', 1, 0, false),
	(240, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?91', 'http://127.0.0.1:18765/', 1, 0, false),
	(241, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?92', 'http://127.0.0.1:18765/', 1, 0, false),
	(242, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?93', 'http://127.0.0.1:18765/', 1, 0, false),
	(243, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?94', 'http://127.0.0.1:18765/', 1, 0, false),
	(244, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?95', 'http://127.0.0.1:18765/', 1, 0, false),
	(245, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?96', 'http://127.0.0.1:18765/', 1, 0, false),
	(246, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?97', 'http://127.0.0.1:18765/', 1, 0, false),
	(247, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?98', 'http://127.0.0.1:18765/', 1, 0, false),
	(248, 'urltrack_crawl_68996060096339', 9, '', 'http://127.0.0.1:18765/p?99', 'http://127.0.0.1:18765/', 1, 0, false),
	(250, 'urltrack_crawl_68996060096339', 8, 'new', 'http://127.0.0.1:18765/new', 'http://127.0.0.1:18765/', 1, 0, false),
	(264, 'urltrack_fetch_a468edfdd5df9f30d14d0d3a3afa8a88', 12, '', 'http://127.0.0.1:18765/s/5', '[]', 5, 0, false),
	(265, 'urltrack_crawl_68996060096339', 13, '', 'http://127.0.0.1:18765/p?23', 'http://127.0.0.1:18765/', 1, 0, false),
	(266, 'urltrack_crawl_68996060096339', 13, '', 'http://127.0.0.1:18765/p?24', 'http://127.0.0.1:18765/', 1, 0, false),
	(267, 'urltrack_crawl_68996060096339', 14, '', 'http://127.0.0.1:18765/p?25', 'http://127.0.0.1:18765/', 1, 0, false),
	(268, 'urltrack_crawl_68996060096339', 14, '', 'http://127.0.0.1:18765/p?26', 'http://127.0.0.1:18765/', 1, 0, false),
	(269, 'urltrack_crawl_68996060096339', 15, '', 'http://127.0.0.1:18765/p?27', 'http://127.0.0.1:18765/', 1, 0, false),
	(270, 'urltrack_crawl_68996060096339', 15, '', 'http://127.0.0.1:18765/p?28', 'http://127.0.0.1:18765/', 1, 0, false),
	(271, 'urltrack_crawl_68996060096339', 16, '', 'http://127.0.0.1:18765/p?29', 'http://127.0.0.1:18765/', 1, 0, false),
	(272, 'urltrack_crawl_68996060096339', 16, '', 'http://127.0.0.1:18765/p?30', 'http://127.0.0.1:18765/', 1, 0, false),
	(273, 'urltrack_crawl_68996060096339', 17, '', 'http://127.0.0.1:18765/p?31', 'http://127.0.0.1:18765/', 1, 0, false),
	(274, 'urltrack_crawl_68996060096339', 17, '', 'http://127.0.0.1:18765/p?32', 'http://127.0.0.1:18765/', 1, 0, false),
	(275, 'urltrack_crawl_68996060096339', 18, '', 'http://127.0.0.1:18765/p?33', 'http://127.0.0.1:18765/', 1, 0, false),
	(276, 'urltrack_crawl_68996060096339', 18, '', 'http://127.0.0.1:18765/p?34', 'http://127.0.0.1:18765/', 1, 0, false),
	(277, 'urltrack_crawl_68996060096339', 19, '', 'http://127.0.0.1:18765/p?35', 'http://127.0.0.1:18765/', 1, 0, false),
	(278, 'urltrack_crawl_68996060096339', 19, '', 'http://127.0.0.1:18765/p?36', 'http://127.0.0.1:18765/', 1, 0, false),
	(279, 'urltrack_crawl_68996060096339', 20, '', 'http://127.0.0.1:18765/p?37', 'http://127.0.0.1:18765/', 1, 0, false),
	(280, 'urltrack_crawl_68996060096339', 20, '', 'http://127.0.0.1:18765/p?38', 'http://127.0.0.1:18765/', 1, 0, false),
	(281, 'urltrack_crawl_68996060096339', 21, '', 'http://127.0.0.1:18765/p?39', 'http://127.0.0.1:18765/', 1, 0, false),
	(282, 'urltrack_crawl_68996060096339', 21, '', 'http://127.0.0.1:18765/p?40', 'http://127.0.0.1:18765/', 1, 0, false),
	(283, 'urltrack_crawl_68996060096339', 22, '', 'http://127.0.0.1:18765/p?41', 'http://127.0.0.1:18765/', 1, 0, false),
	(284, 'urltrack_crawl_68996060096339', 22, '', 'http://127.0.0.1:18765/p?42', 'http://127.0.0.1:18765/', 1, 0, false),
	(285, 'urltrack_crawl_68996060096339', 23, '', 'http://127.0.0.1:18765/p?43', 'http://127.0.0.1:18765/', 1, 0, false),
	(286, 'urltrack_crawl_68996060096339', 23, '', 'http://127.0.0.1:18765/p?44', 'http://127.0.0.1:18765/', 1, 0, false),
	(287, 'urltrack_crawl_68996060096339', 24, '', 'http://127.0.0.1:18765/p?45', 'http://127.0.0.1:18765/', 1, 0, false),
	(288, 'urltrack_crawl_68996060096339', 24, '', 'http://127.0.0.1:18765/p?46', 'http://127.0.0.1:18765/', 1, 0, false),
	(289, 'urltrack_crawl_68996060096339', 25, '', 'http://127.0.0.1:18765/p?47', 'http://127.0.0.1:18765/', 1, 0, false),
	(290, 'urltrack_crawl_68996060096339', 25, '', 'http://127.0.0.1:18765/p?48', 'http://127.0.0.1:18765/', 1, 0, false),
	(291, 'urltrack_crawl_68996060096339', 26, '', 'http://127.0.0.1:18765/p?49', 'http://127.0.0.1:18765/', 1, 0, false),
	(292, 'urltrack_crawl_68996060096339', 26, '', 'http://127.0.0.1:18765/p?50', 'http://127.0.0.1:18765/', 1, 0, false),
	(293, 'urltrack_crawl_68996060096339', 27, '', 'http://127.0.0.1:18765/p?51', 'http://127.0.0.1:18765/', 1, 0, false),
	(294, 'urltrack_crawl_68996060096339', 27, '', 'http://127.0.0.1:18765/p?52', 'http://127.0.0.1:18765/', 1, 0, false),
	(295, 'urltrack_crawl_68996060096339', 28, '', 'http://127.0.0.1:18765/p?53', 'http://127.0.0.1:18765/', 1, 0, false),
	(296, 'urltrack_crawl_68996060096339', 28, '', 'http://127.0.0.1:18765/p?54', 'http://127.0.0.1:18765/', 1, 0, false),
	(297, 'urltrack_crawl_68996060096339', 29, '', 'http://127.0.0.1:18765/p?55', 'http://127.0.0.1:18765/', 1, 0, false),
	(298, 'urltrack_crawl_68996060096339', 29, '', 'http://127.0.0.1:18765/p?56', 'http://127.0.0.1:18765/', 1, 0, false),
	(299, 'urltrack_crawl_68996060096339', 30, '', 'http://127.0.0.1:18765/p?57', 'http://127.0.0.1:18765/', 1, 0, false),
	(300, 'urltrack_crawl_68996060096339', 30, '', 'http://127.0.0.1:18765/p?58', 'http://127.0.0.1:18765/', 1, 0, false),
	(301, 'urltrack_crawl_68996060096339', 31, '', 'http://127.0.0.1:18765/p?59', 'http://127.0.0.1:18765/', 1, 0, false),
	(302, 'urltrack_crawl_68996060096339', 31, '', 'http://127.0.0.1:18765/p?60', 'http://127.0.0.1:18765/', 1, 0, false);
INSERT INTO public.urltrack_urls VALUES
	(111423131460789, 'http://127.0.0.1:18765/n/0', 0, false),
	(111423131460789, 'http://127.0.0.1:18765/n/1', 1, false),
	(111423131460789, 'http://127.0.0.1:18765/n/2', 1, false),
	(111423131460789, 'http://127.0.0.1:18765/n/5', 2, false),
	(111423131460789, 'http://127.0.0.1:18765/n/6', 2, false),
	(111423131460789, 'http://127.0.0.1:18765/n/3', 2, false),
	(111423131460789, 'http://127.0.0.1:18765/n/4', 2, false),
	(68996060096339, 'http://127.0.0.1:18765/', 0, false),
	(68996060096339, 'http://127.0.0.1:18765/a', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/b', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/old', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?0', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?1', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?10', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?100', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?101', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?102', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?103', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?104', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?11', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?12', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?13', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?14', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?15', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?16', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?17', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?18', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?19', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?2', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?20', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?21', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?22', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?23', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?24', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?25', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?26', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?27', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?28', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?29', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?3', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?30', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?31', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?32', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?33', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?34', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?35', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?36', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?37', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?38', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?39', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?4', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?40', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?41', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?42', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?43', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?44', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?45', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?46', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?47', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?48', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?49', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?5', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?50', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?51', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?52', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?53', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?54', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?55', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?56', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?57', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?58', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?59', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?6', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?60', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?61', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?62', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?63', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?64', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?65', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?66', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?67', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?68', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?69', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?7', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?70', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?71', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?72', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?73', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?74', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?75', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?76', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?77', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?78', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?79', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?8', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?80', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?81', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?82', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?83', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?84', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?85', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?86', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?87', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?88', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?89', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?9', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?90', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?91', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?92', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?93', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?94', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?95', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?96', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?97', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?98', 1, false),
	(68996060096339, 'http://127.0.0.1:18765/p?99', 1, false),
	(117430027372235, 'http://127.0.0.1:18765/k/', 0, false),
	(117430027372235, 'http://127.0.0.1:18765/k/page', 1, false),
	(117430027372235, 'inside:http://127.0.0.1:18765/k/picture.png', 0, false),
	(68996060096339, 'http://127.0.0.1:18765/new', 2147483647, false),
	(68996060096339, 'http://127.0.0.1:18765/c', 2, false);
INSERT INTO public.urltrack_variants VALUES
	(68996060096339, 'http://127.0.0.1:18765/p', 105);
INSERT INTO public.urltrack_versions VALUES
	(1),
	(2);
INSERT INTO public.urltrack_workers VALUES
	('IXX5HX3VUBRDLARW4U2UEAD7I6', 1799085604291),
	('XPTD6HS6GPN4BVZW6JDEELWLY3', 1799085604294),
	('K6GGUTVGKNKGN7IKMU675GHPIK', 1799085604295);
SELECT pg_catalog.setval('public.river_job_id_seq', 31, true);
SELECT pg_catalog.setval('public.river_notification_id_seq', 1, false);
SELECT pg_catalog.setval('public.urltrack_events_id_seq', 1, false);
SELECT pg_catalog.setval('public.urltrack_tasks_id_seq', 302, true);
ALTER TABLE ONLY public.river_job
    ADD CONSTRAINT river_job_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.river_leader
    ADD CONSTRAINT river_leader_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.river_migration
    ADD CONSTRAINT river_migration_pkey1 PRIMARY KEY (line, version);
ALTER TABLE ONLY public.river_notification
    ADD CONSTRAINT river_notification_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.river_queue
    ADD CONSTRAINT river_queue_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.urltrack_batches
    ADD CONSTRAINT urltrack_batches_pkey PRIMARY KEY (schedule, number);
ALTER TABLE ONLY public.urltrack_crawls
    ADD CONSTRAINT urltrack_crawls_identity_key UNIQUE (identity);
ALTER TABLE ONLY public.urltrack_crawls
    ADD CONSTRAINT urltrack_crawls_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.urltrack_events
    ADD CONSTRAINT urltrack_events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.urltrack_hosts
    ADD CONSTRAINT urltrack_hosts_pkey PRIMARY KEY (host);
ALTER TABLE ONLY public.urltrack_pages
    ADD CONSTRAINT urltrack_pages_pkey PRIMARY KEY (crawl, url);
ALTER TABLE ONLY public.urltrack_progress
    ADD CONSTRAINT urltrack_progress_pkey PRIMARY KEY (crawl, shard);
ALTER TABLE ONLY public.urltrack_results
    ADD CONSTRAINT urltrack_results_pkey PRIMARY KEY (schedule, batch, place);
ALTER TABLE ONLY public.urltrack_senders
    ADD CONSTRAINT urltrack_senders_pkey PRIMARY KEY (outbox);
ALTER TABLE ONLY public.urltrack_tasks
    ADD CONSTRAINT urltrack_tasks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.urltrack_urls
    ADD CONSTRAINT urltrack_urls_pkey PRIMARY KEY (crawl, url);
ALTER TABLE ONLY public.urltrack_variants
    ADD CONSTRAINT urltrack_variants_pkey PRIMARY KEY (crawl, path);
ALTER TABLE ONLY public.urltrack_versions
    ADD CONSTRAINT urltrack_versions_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.urltrack_workers
    ADD CONSTRAINT urltrack_workers_pkey PRIMARY KEY (id);
CREATE INDEX river_job_args_index ON public.river_job USING gin (args);
CREATE INDEX river_job_kind ON public.river_job USING btree (kind);
CREATE INDEX river_job_metadata_index ON public.river_job USING gin (metadata);
CREATE INDEX river_job_prioritized_fetching_index ON public.river_job USING btree (state, queue, priority, scheduled_at, id);
CREATE INDEX river_job_state_and_finalized_at_index ON public.river_job USING btree (state, finalized_at) WHERE (finalized_at IS NOT NULL);
CREATE UNIQUE INDEX river_job_unique_idx ON public.river_job USING btree (unique_key) WHERE ((unique_key IS NOT NULL) AND (unique_states IS NOT NULL) AND public.river_job_state_in_bitmask(unique_states, state));
CREATE INDEX river_notification_created_at_idx ON public.river_notification USING btree (created_at);
CREATE INDEX river_notification_topic_id_idx ON public.river_notification USING btree (topic, id);
CREATE INDEX urltrack_events_in_order ON public.urltrack_events USING btree (outbox, id);
CREATE INDEX urltrack_results_by_site ON public.urltrack_results USING btree (site, batch);
CREATE INDEX urltrack_tasks_by_job ON public.urltrack_tasks USING btree (queue, job, id);
CREATE INDEX urltrack_urls_lowered ON public.urltrack_urls USING btree (crawl) WHERE lowered;
