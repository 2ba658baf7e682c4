-- Times are in milliseconds since 1970 on the database's clock, and 0 is "not yet".

CREATE TABLE urltrack_workers (
    id        TEXT PRIMARY KEY,
    heartbeat BIGINT NOT NULL
);

CREATE TABLE urltrack_hosts (
    host  TEXT COLLATE "C" PRIMARY KEY,
    state TEXT NOT NULL, -- JSON: the last request, any pause, and each worker's share
    used  BIGINT NOT NULL
);

CREATE TABLE urltrack_crawls (
    id       BIGINT PRIMARY KEY,
    identity TEXT NOT NULL UNIQUE,      -- a digest of the start URL and the settings
    start    TEXT NOT NULL,             -- without a password
    root     TEXT NOT NULL DEFAULT '',  -- where the start URL led
    cookies  TEXT NOT NULL DEFAULT '',  -- the root's, until the crawl is finished
    queued   BIGINT NOT NULL,           -- jobs so far
    done     BIGINT NOT NULL DEFAULT 0,
    started  BIGINT NOT NULL,
    finished BIGINT NOT NULL DEFAULT 0
);

-- Each URL that a crawl has taken on, with the fewest clicks yet known to lead to it.
CREATE TABLE urltrack_urls (
    crawl   BIGINT NOT NULL,
    url     TEXT COLLATE "C" NOT NULL,
    depth   INTEGER NOT NULL,
    lowered BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (crawl, url)
) /* WITHOUT ROWID */;

-- What came of requesting a URL.
CREATE TABLE urltrack_pages (
    crawl  BIGINT NOT NULL,
    url    TEXT COLLATE "C" NOT NULL,
    record TEXT NOT NULL, -- JSON: the title and links, a redirect, or an error
    PRIMARY KEY (crawl, url)
);

-- The targets of redirects that running jobs have taken on.
CREATE TABLE urltrack_claims (
    crawl BIGINT NOT NULL,
    job   BIGINT NOT NULL,
    url   TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (job, url)
) /* WITHOUT ROWID */;

-- How many queries of each path have been met, and those that wait for the rest.
CREATE TABLE urltrack_variants (
    crawl BIGINT NOT NULL,
    path  TEXT COLLATE "C" NOT NULL,
    met   BIGINT NOT NULL,
    PRIMARY KEY (crawl, path)
) /* WITHOUT ROWID */;

CREATE TABLE urltrack_deferred (
    crawl BIGINT NOT NULL,
    turn  BIGINT NOT NULL,
    url   TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (crawl, turn, url)
) /* WITHOUT ROWID */;

CREATE TABLE urltrack_batches (
    schedule TEXT COLLATE "C" NOT NULL,
    number   BIGINT NOT NULL,
    terms    TEXT NOT NULL, -- JSON: the terms and their options
    sites    BIGINT NOT NULL,
    done     BIGINT NOT NULL DEFAULT 0,
    due      BIGINT NOT NULL,
    started  BIGINT NOT NULL,
    finished BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (schedule, number)
);

CREATE TABLE urltrack_results (
    schedule TEXT COLLATE "C" NOT NULL,
    batch    BIGINT NOT NULL,
    place    BIGINT NOT NULL,           -- in the list of sites
    site     TEXT COLLATE "C" NOT NULL, -- a digest of the schedule and the URL
    result   TEXT NOT NULL,             -- JSON: a urltrack.Result
    PRIMARY KEY (schedule, batch, place)
);

CREATE INDEX urltrack_results_by_site ON urltrack_results (site, batch);
