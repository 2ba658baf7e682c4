-- A PostgreSQL database as version 1 left it when its workers were killed. It is never regenerated.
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
CREATE TABLE public.urltrack_claims (
    crawl bigint NOT NULL,
    job bigint NOT NULL,
    url text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.urltrack_crawls (
    id bigint NOT NULL,
    identity text NOT NULL,
    start text NOT NULL,
    root text DEFAULT ''::text NOT NULL,
    cookies text DEFAULT ''::text NOT NULL,
    queued bigint NOT NULL,
    done bigint DEFAULT 0 NOT NULL,
    started bigint NOT NULL,
    finished bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.urltrack_deferred (
    crawl bigint NOT NULL,
    turn bigint NOT NULL,
    url text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.urltrack_hosts (
    host text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL,
    used bigint NOT NULL
);
CREATE TABLE public.urltrack_pages (
    crawl bigint NOT NULL,
    url text NOT NULL COLLATE pg_catalog."C",
    record text NOT NULL
);
CREATE TABLE public.urltrack_results (
    schedule text NOT NULL COLLATE pg_catalog."C",
    batch bigint NOT NULL,
    place bigint NOT NULL,
    site text NOT NULL COLLATE pg_catalog."C",
    result text NOT NULL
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
	(14, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?0"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(15, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?1"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(16, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?2"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(17, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?3"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(18, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?4"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(19, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?5"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(20, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?6"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(21, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?7"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(22, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?8"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(23, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?9"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(24, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?10"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(25, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?11"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(12, 'running', 1, 25, '2027-01-04 13:31:00.063864+00', '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/old"}', '{LG72P5HRCCDFDQQHECKPNSGTKM}', NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(13, 'running', 1, 25, '2027-01-04 13:31:00.069255+00', '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/b"}', '{LG72P5HRCCDFDQQHECKPNSGTKM}', NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(26, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?12"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(27, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?13"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(28, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?14"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(29, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?15"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(30, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?16"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(31, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?17"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(32, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?18"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(33, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?19"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(34, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?20"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(35, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?21"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(36, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?22"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(37, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?23"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(38, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?24"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(39, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?25"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(40, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?26"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(41, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?27"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(42, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?28"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(43, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?29"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(44, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?30"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(45, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?31"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(46, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?32"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(47, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?33"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(48, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?34"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(49, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?35"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(50, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?36"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(51, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?37"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(52, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?38"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(53, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?39"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(54, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?40"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(55, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?41"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(56, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?42"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(57, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?43"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(58, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?44"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(59, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?45"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(60, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?46"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(61, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?47"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(62, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?48"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(63, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?49"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(64, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?50"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(65, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?51"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(66, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?52"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(67, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?53"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(68, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?54"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(69, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?55"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(70, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?56"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(71, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?57"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(72, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?58"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(73, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?59"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(74, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?60"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(75, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?61"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(76, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?62"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(77, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?63"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(78, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?64"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(79, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?65"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(80, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?66"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(81, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?67"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(82, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?68"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(83, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?69"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(84, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?70"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(85, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?71"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(86, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?72"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(87, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?73"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(88, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?74"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(89, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?75"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(90, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?76"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(91, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?77"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(92, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?78"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(93, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?79"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(94, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?80"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(95, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?81"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(96, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?82"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(97, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?83"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(98, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?84"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(99, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?85"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(100, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?86"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(101, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?87"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(102, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?88"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(103, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?89"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(104, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?90"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(105, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?91"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(106, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?92"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(107, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?93"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(108, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?94"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(109, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?95"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(110, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?96"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(111, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?97"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(112, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?98"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(113, 'available', 0, 25, NULL, '2027-01-04 13:31:00.052821+00', NULL, '2027-01-04 13:31:00.052821+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/p?99"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(114, 'available', 0, 25, NULL, '2027-01-04 13:31:00.06748+00', NULL, '2027-01-04 13:31:00.06748+00', 1, '{"jar": "a8c72871cb49df7f5c2e42d18adbcd13", "url": "http://127.0.0.1:18765/c"}', NULL, NULL, 'urltrack_page', '{}', 'urltrack_crawl_55951545965396', '{}', NULL, NULL),
	(120, 'available', 0, 25, NULL, '2027-01-04 13:31:00.938036+00', NULL, '2027-01-04 13:31:00.938036+00', 1, '{"site": "http://127.0.0.1:18765/s/5", "batch": 2, "place": 5}', NULL, NULL, 'urltrack_site', '{}', 'urltrack_fetch_a468edfdd5df9f30d14d0d3a3afa8a88', '{}', NULL, NULL),
	(118, 'running', 1, 25, '2027-01-04 13:31:00.978621+00', '2027-01-04 13:31:00.938036+00', NULL, '2027-01-04 13:31:00.938036+00', 1, '{"site": "http://127.0.0.1:18765/s/3", "batch": 2, "place": 3}', '{KFIDP2J66GWRRERYCRAQLZWMYS}', NULL, 'urltrack_site', '{}', 'urltrack_fetch_a468edfdd5df9f30d14d0d3a3afa8a88', '{}', NULL, NULL),
	(119, 'running', 1, 25, '2027-01-04 13:31:00.980335+00', '2027-01-04 13:31:00.938036+00', NULL, '2027-01-04 13:31:00.938036+00', 1, '{"site": "http://127.0.0.1:18765/s/4", "batch": 2, "place": 4}', '{KFIDP2J66GWRRERYCRAQLZWMYS}', NULL, 'urltrack_site', '{}', 'urltrack_fetch_a468edfdd5df9f30d14d0d3a3afa8a88', '{}', NULL, NULL);
INSERT INTO public.river_migration VALUES
	('main', 1, '2027-01-04 13:30:59.837577+00'),
	('main', 2, '2027-01-04 13:30:59.840984+00'),
	('main', 3, '2027-01-04 13:30:59.850376+00'),
	('main', 4, '2027-01-04 13:30:59.851562+00'),
	('main', 5, '2027-01-04 13:30:59.855364+00'),
	('main', 6, '2027-01-04 13:30:59.864941+00'),
	('main', 7, '2027-01-04 13:30:59.8677+00'),
	('main', 8, '2027-01-04 13:30:59.87293+00');
INSERT INTO public.river_queue VALUES
	('urltrack_crawl_31625675047218', '2027-01-04 13:30:59.879719+00', '{}', NULL, '2027-01-04 13:30:59.879719+00'),
	('urltrack_fetch_a468edfdd5df9f30d14d0d3a3afa8a88', '2027-01-04 13:30:59.933606+00', '{}', NULL, '2027-01-04 13:31:00.042595+00'),
	('urltrack_crawl_55951545965396', '2027-01-04 13:31:00.043815+00', '{}', NULL, '2027-01-04 13:31:00.043815+00');
INSERT INTO public.urltrack_batches VALUES
	('conf', 1, '{"list":["jazz"]}', 6, 6, 1799069459936, 1799069459936, 1799069460012),
	('conf', 2, '{"list":["jazz"]}', 6, 3, 1799069460936, 1799069460937, 0);
INSERT INTO public.urltrack_claims VALUES
	(55951545965396, 12, 'http://127.0.0.1:18765/new');
INSERT INTO public.urltrack_crawls VALUES
	(31625675047218, '867baad8971ae21d09f96f25a43aa94f', 'http://127.0.0.1:18765/n/0', 'http://127.0.0.1:18765/n/0', '', 3, 3, 1799069459874, 1799069459894),
	(55951545965396, '75b970328d62ab72fd0fea7d3633e9a0', 'http://127.0.0.1:18765/', 'http://127.0.0.1:18765/', 'member=1', 105, 2, 1799069460040, 0);
INSERT INTO public.urltrack_deferred VALUES
	(55951545965396, 101, 'http://127.0.0.1:18765/p?100'),
	(55951545965396, 102, 'http://127.0.0.1:18765/p?101'),
	(55951545965396, 103, 'http://127.0.0.1:18765/p?102'),
	(55951545965396, 104, 'http://127.0.0.1:18765/p?103'),
	(55951545965396, 105, 'http://127.0.0.1:18765/p?104');
INSERT INTO public.urltrack_hosts VALUES
	('127.0.0.1:18765', '{"lastStart":1799069461001,"shares":{"KFIDP2J66GWRRERYCRAQLZWMYS":{"held":2,"wanted":2},"LG72P5HRCCDFDQQHECKPNSGTKM":{"held":2,"wanted":2}}}', 1799069461002);
INSERT INTO public.urltrack_pages VALUES
	(31625675047218, 'http://127.0.0.1:18765/n/0', '{"url":"http://127.0.0.1:18765/n/0","title":"/n/0","links":["http://127.0.0.1:18765/n/1","http://127.0.0.1:18765/n/2"]}'),
	(31625675047218, 'http://127.0.0.1:18765/n/2', '{"url":"http://127.0.0.1:18765/n/2","title":"/n/2","links":["http://127.0.0.1:18765/n/5","http://127.0.0.1:18765/n/6"]}'),
	(31625675047218, 'http://127.0.0.1:18765/n/1', '{"url":"http://127.0.0.1:18765/n/1","title":"/n/1","links":["http://127.0.0.1:18765/n/3","http://127.0.0.1:18765/n/4"]}'),
	(55951545965396, 'http://127.0.0.1:18765/', '{"url":"http://127.0.0.1:18765/","title":"/","links":["http://127.0.0.1:18765/a","http://127.0.0.1:18765/old","http://127.0.0.1:18765/b","http://127.0.0.1:18765/p?0","http://127.0.0.1:18765/p?1","http://127.0.0.1:18765/p?2","http://127.0.0.1:18765/p?3","http://127.0.0.1:18765/p?4","http://127.0.0.1:18765/p?5","http://127.0.0.1:18765/p?6","http://127.0.0.1:18765/p?7","http://127.0.0.1:18765/p?8","http://127.0.0.1:18765/p?9","http://127.0.0.1:18765/p?10","http://127.0.0.1:18765/p?11","http://127.0.0.1:18765/p?12","http://127.0.0.1:18765/p?13","http://127.0.0.1:18765/p?14","http://127.0.0.1:18765/p?15","http://127.0.0.1:18765/p?16","http://127.0.0.1:18765/p?17","http://127.0.0.1:18765/p?18","http://127.0.0.1:18765/p?19","http://127.0.0.1:18765/p?20","http://127.0.0.1:18765/p?21","http://127.0.0.1:18765/p?22","http://127.0.0.1:18765/p?23","http://127.0.0.1:18765/p?24","http://127.0.0.1:18765/p?25","http://127.0.0.1:18765/p?26","http://127.0.0.1:18765/p?27","http://127.0.0.1:18765/p?28","http://127.0.0.1:18765/p?29","http://127.0.0.1:18765/p?30","http://127.0.0.1:18765/p?31","http://127.0.0.1:18765/p?32","http://127.0.0.1:18765/p?33","http://127.0.0.1:18765/p?34","http://127.0.0.1:18765/p?35","http://127.0.0.1:18765/p?36","http://127.0.0.1:18765/p?37","http://127.0.0.1:18765/p?38","http://127.0.0.1:18765/p?39","http://127.0.0.1:18765/p?40","http://127.0.0.1:18765/p?41","http://127.0.0.1:18765/p?42","http://127.0.0.1:18765/p?43","http://127.0.0.1:18765/p?44","http://127.0.0.1:18765/p?45","http://127.0.0.1:18765/p?46","http://127.0.0.1:18765/p?47","http://127.0.0.1:18765/p?48","http://127.0.0.1:18765/p?49","http://127.0.0.1:18765/p?50","http://127.0.0.1:18765/p?51","http://127.0.0.1:18765/p?52","http://127.0.0.1:18765/p?53","http://127.0.0.1:18765/p?54","http://127.0.0.1:18765/p?55","http://127.0.0.1:18765/p?56","http://127.0.0.1:18765/p?57","http://127.0.0.1:18765/p?58","http://127.0.0.1:18765/p?59","http://127.0.0.1:18765/p?60","http://127.0.0.1:18765/p?61","http://127.0.0.1:18765/p?62","http://127.0.0.1:18765/p?63","http://127.0.0.1:18765/p?64","http://127.0.0.1:18765/p?65","http://127.0.0.1:18765/p?66","http://127.0.0.1:18765/p?67","http://127.0.0.1:18765/p?68","http://127.0.0.1:18765/p?69","http://127.0.0.1:18765/p?70","http://127.0.0.1:18765/p?71","http://127.0.0.1:18765/p?72","http://127.0.0.1:18765/p?73","http://127.0.0.1:18765/p?74","http://127.0.0.1:18765/p?75","http://127.0.0.1:18765/p?76","http://127.0.0.1:18765/p?77","http://127.0.0.1:18765/p?78","http://127.0.0.1:18765/p?79","http://127.0.0.1:18765/p?80","http://127.0.0.1:18765/p?81","http://127.0.0.1:18765/p?82","http://127.0.0.1:18765/p?83","http://127.0.0.1:18765/p?84","http://127.0.0.1:18765/p?85","http://127.0.0.1:18765/p?86","http://127.0.0.1:18765/p?87","http://127.0.0.1:18765/p?88","http://127.0.0.1:18765/p?89","http://127.0.0.1:18765/p?90","http://127.0.0.1:18765/p?91","http://127.0.0.1:18765/p?92","http://127.0.0.1:18765/p?93","http://127.0.0.1:18765/p?94","http://127.0.0.1:18765/p?95","http://127.0.0.1:18765/p?96","http://127.0.0.1:18765/p?97","http://127.0.0.1:18765/p?98","http://127.0.0.1:18765/p?99","http://127.0.0.1:18765/p?100","http://127.0.0.1:18765/p?101","http://127.0.0.1:18765/p?102","http://127.0.0.1:18765/p?103","http://127.0.0.1:18765/p?104"]}'),
	(55951545965396, 'http://127.0.0.1:18765/a', '{"url":"http://127.0.0.1:18765/a","title":"/a","links":["http://127.0.0.1:18765/c"]}');
INSERT INTO public.urltrack_results VALUES
	('conf', 1, 0, '2e03aed1fc56775a4e9d90284bec3eb2', '{"url":"http://127.0.0.1:18765/s/0","time":"2027-01-04T13:30:59.998562152Z","counts":{"jazz":1},"version":{"url":"http://127.0.0.1:18765/s/0","etag":"\"1\"","counter":"dcdf01402da3887c"}}'),
	('conf', 1, 1, '8c877a052c8f4877f42ccf242419c0b9', '{"url":"http://127.0.0.1:18765/s/1","time":"2027-01-04T13:30:59.999041087Z","counts":{"jazz":1},"version":{"url":"http://127.0.0.1:18765/s/1","etag":"\"1\"","counter":"dcdf01402da3887c"}}'),
	('conf', 1, 2, '2542754ebd58a947915a63186aabe4d2', '{"url":"http://127.0.0.1:18765/s/2","time":"2027-01-04T13:31:00.003514878Z","counts":{"jazz":1},"version":{"url":"http://127.0.0.1:18765/s/2","etag":"\"1\"","counter":"dcdf01402da3887c"}}'),
	('conf', 1, 3, 'ac2028f7a5e19fe57b4cb2fb56567389', '{"url":"http://127.0.0.1:18765/s/3","time":"2027-01-04T13:31:00.005207739Z","counts":{"jazz":1},"version":{"url":"http://127.0.0.1:18765/s/3","etag":"\"1\"","counter":"dcdf01402da3887c"}}'),
	('conf', 1, 4, '978a0cb46c24f3e245c8b91c008fc18f', '{"url":"http://127.0.0.1:18765/s/4","time":"2027-01-04T13:31:00.007800448Z","counts":{"jazz":1},"version":{"url":"http://127.0.0.1:18765/s/4","etag":"\"1\"","counter":"dcdf01402da3887c"}}'),
	('conf', 1, 5, '540774e785e6f041f559ab622f5c381c', '{"url":"http://127.0.0.1:18765/s/5","time":"2027-01-04T13:31:00.011531346Z","counts":{"jazz":1},"version":{"url":"http://127.0.0.1:18765/s/5","etag":"\"1\"","counter":"dcdf01402da3887c"}}'),
	('conf', 2, 0, '2e03aed1fc56775a4e9d90284bec3eb2', '{"url":"http://127.0.0.1:18765/s/0","time":"2027-01-04T13:31:00.975813597Z","counts":{"jazz":1},"previous":{"jazz":1},"version":{"url":"http://127.0.0.1:18765/s/0","etag":"\"1\"","counter":"dcdf01402da3887c"}}'),
	('conf', 2, 1, '8c877a052c8f4877f42ccf242419c0b9', '{"url":"http://127.0.0.1:18765/s/1","time":"2027-01-04T13:31:00.976072403Z","counts":{"jazz":1},"previous":{"jazz":1},"version":{"url":"http://127.0.0.1:18765/s/1","etag":"\"1\"","counter":"dcdf01402da3887c"}}'),
	('conf', 2, 2, '2542754ebd58a947915a63186aabe4d2', '{"url":"http://127.0.0.1:18765/s/2","time":"2027-01-04T13:31:00.978831155Z","counts":{"jazz":1},"previous":{"jazz":1},"version":{"url":"http://127.0.0.1:18765/s/2","etag":"\"1\"","counter":"dcdf01402da3887c"}}');
INSERT INTO public.urltrack_urls VALUES
	(31625675047218, 'http://127.0.0.1:18765/n/0', 0, false),
	(31625675047218, 'http://127.0.0.1:18765/n/1', 0, false),
	(31625675047218, 'http://127.0.0.1:18765/n/2', 0, false),
	(55951545965396, 'http://127.0.0.1:18765/', 0, false),
	(55951545965396, 'http://127.0.0.1:18765/a', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/b', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/old', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?0', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?1', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?10', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?100', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?101', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?102', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?103', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?104', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?11', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?12', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?13', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?14', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?15', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?16', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?17', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?18', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?19', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?2', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?20', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?21', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?22', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?23', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?24', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?25', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?26', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?27', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?28', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?29', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?3', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?30', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?31', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?32', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?33', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?34', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?35', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?36', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?37', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?38', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?39', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?4', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?40', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?41', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?42', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?43', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?44', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?45', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?46', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?47', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?48', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?49', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?5', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?50', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?51', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?52', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?53', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?54', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?55', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?56', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?57', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?58', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?59', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?6', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?60', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?61', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?62', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?63', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?64', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?65', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?66', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?67', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?68', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?69', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?7', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?70', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?71', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?72', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?73', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?74', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?75', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?76', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?77', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?78', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?79', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?8', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?80', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?81', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?82', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?83', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?84', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?85', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?86', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?87', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?88', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?89', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?9', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?90', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?91', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?92', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?93', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?94', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?95', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?96', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?97', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?98', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/p?99', 1, false),
	(55951545965396, 'http://127.0.0.1:18765/c', 2, false),
	(55951545965396, 'http://127.0.0.1:18765/new', 2147483647, false);
INSERT INTO public.urltrack_variants VALUES
	(55951545965396, 'http://127.0.0.1:18765/p', 105);
INSERT INTO public.urltrack_versions VALUES
	(1);
INSERT INTO public.urltrack_workers VALUES
	('KFIDP2J66GWRRERYCRAQLZWMYS', 1799069464051),
	('LG72P5HRCCDFDQQHECKPNSGTKM', 1799069464052);
SELECT pg_catalog.setval('public.river_job_id_seq', 120, true);
SELECT pg_catalog.setval('public.river_notification_id_seq', 1, false);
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
ALTER TABLE ONLY public.urltrack_claims
    ADD CONSTRAINT urltrack_claims_pkey PRIMARY KEY (job, url);
ALTER TABLE ONLY public.urltrack_crawls
    ADD CONSTRAINT urltrack_crawls_identity_key UNIQUE (identity);
ALTER TABLE ONLY public.urltrack_crawls
    ADD CONSTRAINT urltrack_crawls_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.urltrack_deferred
    ADD CONSTRAINT urltrack_deferred_pkey PRIMARY KEY (crawl, turn, url);
ALTER TABLE ONLY public.urltrack_hosts
    ADD CONSTRAINT urltrack_hosts_pkey PRIMARY KEY (host);
ALTER TABLE ONLY public.urltrack_pages
    ADD CONSTRAINT urltrack_pages_pkey PRIMARY KEY (crawl, url);
ALTER TABLE ONLY public.urltrack_results
    ADD CONSTRAINT urltrack_results_pkey PRIMARY KEY (schedule, batch, place);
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
CREATE INDEX urltrack_results_by_site ON public.urltrack_results USING btree (site, batch);
