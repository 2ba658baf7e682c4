-- What is still to be done: a crawl's frontier, or the sites of a batch. A task is
-- deleted in the transaction that saves its outcome.
CREATE TABLE urltrack_tasks (
    id       BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    queue    TEXT COLLATE "C" NOT NULL,     -- River's
    job      BIGINT NOT NULL,               -- River's job; 0 while it waits for one; negative while it is held back
    stage    TEXT NOT NULL,                 -- see package crawldb
    target   TEXT NOT NULL,                 -- a crawl's key, or a site
    detail   TEXT NOT NULL DEFAULT '',      -- the page that links it, or the other sites on its page
    place    BIGINT NOT NULL,               -- the depth, or the place in the list of sites
    deaths   INTEGER NOT NULL DEFAULT 0,    -- of workers that had it
    alone    BOOLEAN NOT NULL DEFAULT FALSE -- its worker is doing nothing else
) WITH (autovacuum_vacuum_scale_factor = 0.01);

CREATE INDEX urltrack_tasks_by_job ON urltrack_tasks (queue, job, id);

-- A crawl's counts of pages, spread over several rows so that workers need not take turns.
CREATE TABLE urltrack_progress (
    crawl BIGINT NOT NULL,
    shard INTEGER NOT NULL,
    found BIGINT NOT NULL,
    done  BIGINT NOT NULL,
    deep  BIGINT NOT NULL, -- saved at the depth limit
    PRIMARY KEY (crawl, shard)
) /* WITHOUT ROWID */;

-- The events that have yet to be sent, and the worker that sends them.
CREATE TABLE urltrack_events (
    id     BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    outbox TEXT COLLATE "C" NOT NULL, -- a digest of the schedule and the sender's name
    event  TEXT NOT NULL              -- JSON: a notify.Event
);

CREATE INDEX urltrack_events_in_order ON urltrack_events (outbox, id);

CREATE TABLE urltrack_senders (
    outbox TEXT COLLATE "C" PRIMARY KEY,
    worker TEXT NOT NULL
);

-- A lowered URL has come closer to the root, and its links have yet to.
CREATE INDEX urltrack_urls_lowered ON urltrack_urls (crawl) WHERE lowered;

ALTER TABLE urltrack_crawls ADD COLUMN max_pages BIGINT NOT NULL DEFAULT 0; -- 0 if only its identity tells
ALTER TABLE urltrack_hosts ADD COLUMN version BIGINT NOT NULL DEFAULT 0;    -- counts the writes

-- Version 1 had a River job for each page and site. Those become tasks.
INSERT INTO urltrack_tasks (queue, job, stage, target, place)
SELECT queue, 0, CASE WHEN args ->> 'loop' IS NULL THEN '' ELSE 'retry' END, args ->> 'url',
    coalesce((SELECT depth FROM urltrack_urls WHERE crawl = CAST(substr(queue, 16) AS BIGINT) AND url = args ->> 'url' AND depth < 2147483647), 0)
FROM river_job WHERE kind = 'urltrack_page' ORDER BY id;

INSERT INTO urltrack_tasks (queue, job, stage, target, place)
SELECT queue, 0, '', args ->> 'site', CAST(args ->> 'place' AS BIGINT) FROM river_job WHERE kind = 'urltrack_site' ORDER BY id;

DELETE FROM river_job WHERE kind IN ('urltrack_page', 'urltrack_site');

-- A redirect's target that no link leads to is claimed again when the redirect is.
DELETE FROM urltrack_urls WHERE depth = 2147483647 AND (crawl, url) IN (SELECT crawl, url FROM urltrack_claims);

INSERT INTO urltrack_tasks (queue, job, stage, target, place)
SELECT 'urltrack_crawl_' || crawl, -10 - turn, 'deferred', url, depth FROM urltrack_deferred JOIN urltrack_urls USING (crawl, url);

-- Version 1 dropped the URLs that were over the page cap, and then passed on no
-- more links. Both are held, for when there is room.
INSERT INTO urltrack_tasks (queue, job, stage, target, place)
SELECT 'urltrack_crawl_' || crawl, -1, 'new', url, depth FROM urltrack_urls JOIN (
    SELECT crawl, url FROM urltrack_urls EXCEPT SELECT crawl, url FROM urltrack_pages
    EXCEPT SELECT CAST(substr(queue, 16) AS BIGINT), target FROM urltrack_tasks WHERE queue LIKE 'urltrack_crawl%'
) AS dropped USING (crawl, url) WHERE depth < 2147483647;

INSERT INTO urltrack_progress
SELECT id, 0, queued + (SELECT count(*) FROM urltrack_tasks WHERE queue = 'urltrack_crawl_' || urltrack_crawls.id AND job < 0), done, 0 FROM urltrack_crawls;

INSERT INTO urltrack_tasks (queue, job, stage, target, place)
SELECT 'urltrack_crawl_' || crawl, -1, 'spread', url, depth FROM urltrack_pages JOIN urltrack_urls USING (crawl, url) WHERE depth < 2147483647;

UPDATE urltrack_urls SET lowered = FALSE WHERE lowered;
ALTER TABLE urltrack_crawls DROP COLUMN done;
DROP TABLE urltrack_claims;
DROP TABLE urltrack_deferred;
DELETE FROM urltrack_workers;
