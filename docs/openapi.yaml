openapi: 3.1.0
info:
  title: urltrack crawler
  version: "1"
  description: Crawls a site and returns its pages as a tree. Served by package crawlapi and by examples/crawler.
  license: {name: MIT, identifier: MIT}
servers:
  - url: http://127.0.0.1:8080
paths:
  /api/v1/crawler:
    get:
      operationId: crawl
      summary: Crawl a site
      description: >-
        Answers when the crawl ends or reaches the server's deadline; the formats pages and markdown answer as they go.
        The crawl stops if the caller leaves. The server's settings are the default of each optional parameter.
      parameters:
        - name: url
          in: query
          required: true
          description: Where to start. Without a scheme it is https.
          schema: {type: string}
          example: https://example.com/
        - name: depth
          in: query
          description: Most clicks from the start. 0 is the start page alone, and -1 is all that the server allows.
          schema: {type: integer, minimum: -1}
        - name: max_pages
          in: query
          description: Most pages to request, from 1. -1 is all that the server allows.
          schema: {type: integer, minimum: -1}
        - name: check
          in: query
          description: Also verify pictures, scripts, style sheets, fragments and links to other sites.
          schema: {$ref: "#/components/schemas/Switch"}
        - name: sitemaps
          in: query
          description: Also take pages from the site's sitemaps, and mark those that nothing links.
          schema: {$ref: "#/components/schemas/Switch"}
        - name: no_parent
          in: query
          description: Keep to the start's folder.
          schema: {$ref: "#/components/schemas/Switch"}
        - name: render
          in: query
          description: Run each page's scripts. It is on by default on a server that can render, and refused by any other.
          schema: {$ref: "#/components/schemas/Switch"}
        - name: format
          in: query
          schema: {type: string, enum: [json, tree, links, pages, markdown, csv, sitemap, html], default: json}
        - name: content
          in: query
          description: For the format markdown, a CSS selector for each page's main content.
          schema: {type: string}
      responses:
        "200":
          description: The crawl, whole or truncated. Broken links do not change the status.
          headers:
            Crawl-Truncated:
              description: Present if a limit left links unfollowed. For the formats pages and markdown it is a trailer.
              schema: {$ref: "#/components/schemas/Limit"}
            Crawl-Unchecked:
              description: With check, present if part of the site itself went unchecked. It says why.
              schema: {type: string}
            Crawl-Unmatched:
              description: A trailer of the format markdown, with how many pages were left out because content matches nothing in them.
              schema: {type: integer}
            Crawl-Lowered:
              description: Present if depth or max_pages asked for more than the server allows. It has the values that were used.
              schema: {type: string, pattern: '^(depth|max_pages)=\d+(, max_pages=\d+)?$'}
              example: depth=10
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PageNode"}
            application/x-ndjson:
              schema: {type: string, description: The format pages. Each line is a Page.}
            text/plain:
              schema: {type: string, description: The formats tree and links.}
            text/markdown:
              schema: {type: string}
            text/csv:
              schema: {type: string}
            application/xml:
              schema: {type: string}
            text/html:
              schema: {type: string}
        "400":
          $ref: "#/components/responses/Error"
          description: A parameter is missing or malformed, the server cannot render, or the sitemap is too large for one file.
        "403":
          $ref: "#/components/responses/Error"
          description: The address is private, or robots.txt forbids the start URL.
        "422":
          $ref: "#/components/responses/Error"
          description: The sitemap would be empty.
        "429":
          description: Too many crawls are running.
          headers:
            Retry-After:
              required: true
              description: Seconds to wait.
              schema: {type: integer}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Error"}
        "502":
          $ref: "#/components/responses/Error"
          description: The start URL or its robots.txt failed, or did not arrive by the deadline.
        "503":
          $ref: "#/components/responses/Error"
          description: The server shut down, or ran short of memory, before the start page arrived.
components:
  responses:
    Error:
      description: A failure.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
  schemas:
    Error:
      type: object
      required: [error]
      properties:
        error: {type: string, description: "What happened and what to do next, for people."}
        cause: {type: string, description: "The underlying error, for a log."}
    Switch:
      type: string
      enum: ["1", "0", "true", "false"]
    Limit:
      type: string
      description: The limit that left links unfollowed on a page or below it.
      enum: [stopped, deadline, rate_limit, max_pages, memory, depth, url_length]
    Cause:
      type: string
      description: The kind of an error, such as status, timeout or unavailable. The overview of the Go package lists them all.
    PageNode:
      type: object
      required: [url, title, nodes]
      properties:
        url: {type: string, description: After redirects.}
        title: {type: string}
        nodes:
          type: array
          description: The pages placed under this one, in document order.
          items: {$ref: "#/components/schemas/PageNode"}
        truncated: {$ref: "#/components/schemas/Limit"}
        error: {type: string, description: Why the page failed.}
        cause: {$ref: "#/components/schemas/Cause"}
        status: {type: integer, description: The HTTP status of a failed page.}
        linkedFrom:
          type: array
          description: The pages and sitemaps that link a failed page.
          items: {type: string}
        broken:
          type: array
          description: This page's broken links, with check.
          items: {$ref: "#/components/schemas/BrokenLink"}
        unverified:
          type: array
          description: This page's links that got no verdict, each with why.
          items: {$ref: "#/components/schemas/BrokenLink"}
        file: {type: string, description: "The page's file, if the server's program has mounted a folder."}
        redirectedFrom:
          type: array
          description: The linked URLs that redirect here.
          items: {type: string}
        orphan: {type: boolean, description: "A sitemap lists the page, and no link leads to it."}
        asset: {type: boolean, description: "Neither a page nor a document: a picture or an archive, say."}
        canonical: {type: string, description: "The URL that the page names as its own, if another."}
        noindex: {type: boolean}
        modified: {type: string, format: date-time, description: From Last-Modified.}
        counts:
          type: object
          description: What the server's Counter found, if it has one.
          additionalProperties: {type: integer}
        skipped:
          type: object
          description: On the root, how many URLs were not followed or not verified, by cause.
          properties:
            nofollow: {type: integer}
            robots: {type: integer}
            redirected_away: {type: integer}
            action: {type: integer}
            trap: {type: integer}
            scripts: {type: integer}
            unverified: {type: integer}
        skippedExample:
          type: object
          description: On the root, one URL for each cause in skipped.
          additionalProperties: {type: string}
        checked: {type: boolean, description: "On the root, if the crawl had check."}
        noLinks: {type: boolean, description: "On the root, if check found no link at all."}
        warnings:
          type: array
          description: What a rendered page had to do without and, on the root, sitemaps that could not be read.
          items: {type: string}
    BrokenLink:
      type: object
      required: [href, url, error]
      properties:
        href: {type: string, description: As written on the page.}
        url: {type: string, description: "The href resolved, before any redirect. Empty if it is no URL."}
        error: {type: string}
        cause: {$ref: "#/components/schemas/Cause"}
        status: {type: integer, description: If there was an answer other than 2xx.}
        line: {type: integer, description: In the page's file.}
    Page:
      type: object
      description: A line of the format pages.
      required: [url, title, from, depth, blocks]
      properties:
        url: {type: string}
        title: {type: string}
        from: {type: string, description: The page that linked it. Empty for the start page.}
        depth: {type: integer, description: Its clicks from the start when it was fetched.}
        noindex: {type: boolean}
        canonical: {type: string, description: "The URL that the page names as its own, if another."}
        warnings:
          type: array
          description: What a rendered page had to do without.
          items: {type: string}
        blocks:
          type: array
          description: "The visible text: a paragraph, heading, item or preformatted block at a time."
          items: {type: string}
