-- A task's job, why it is held back and its place in line were one column, in which
-- -1 waited for room under the page cap, -2 was a link check, and -10 - N had the turn N.
ALTER TABLE urltrack_tasks ADD COLUMN hold TEXT COLLATE "C" NOT NULL DEFAULT ''; -- what it waits for; '' if only for a job
ALTER TABLE urltrack_tasks ADD COLUMN priority BIGINT NOT NULL DEFAULT 0;        -- the lowest goes first

DROP INDEX urltrack_tasks_by_job;

UPDATE urltrack_tasks SET job = 0,
    hold = CASE job WHEN -1 THEN 'room' WHEN -2 THEN 'check' ELSE 'turn' END,
    priority = CASE WHEN job <= -10 THEN -10 - job ELSE 0 END
WHERE job < 0;

CREATE INDEX urltrack_tasks_in_line ON urltrack_tasks (queue, hold, job, priority, id);

-- A cookie may hold any bytes, so cookies are percent-encoded.
UPDATE urltrack_crawls SET cookies = replace(cookies, '%', '%25');

-- The workers of earlier versions have been stopped, so their jobs can be taken back at once.
DELETE FROM urltrack_workers;

-- A record's error gains its kind, which used to be read from its text. One from version 1 gains its status too.
UPDATE urltrack_pages SET record = replace(record, '"error":"', '"status":' || substr(record, instr(record, '"error":"HTTP ') + 14, 3) || ',"error":"')
WHERE instr(record, '"error":"HTTP ') > 0 AND instr(record, '"status":') = 0;

UPDATE urltrack_pages SET record = replace(record, '"error":"', '"errorCause":"' || CASE
    WHEN instr(record, '"error":"HTTP 503') > 0 OR instr(record, '"error":"HTTP 429') > 0 THEN 'unavailable'
    WHEN instr(record, '"error":"HTTP ') > 0 THEN 'status'
    WHEN instr(record, '"error":"counting: ') > 0 THEN 'counter'
    WHEN instr(record, '"error":"body too large') > 0 THEN 'too_large'
    WHEN instr(record, '"error":"redirect') > 0 THEN 'redirects'
    ELSE 'other' END || '","error":"')
WHERE instr(record, '"error":"') > 0;

UPDATE urltrack_pages SET record = replace(record, '"leftOut":true,"cause":"unverified"',
    '"leftOut":true,"errorCause":"not_checked","error":"closed to robots, private, or on a host that stopped answering"')
WHERE instr(record, '"leftOut":true,"cause":"unverified"') > 0;
