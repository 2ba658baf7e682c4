openapi: 3.1.0
info:
  title: urltrack crawler
  version: "1"
  description: Crawls a site and returns its pages as a tree. Served by examples/crawler.
  license: {name: MIT, identifier: MIT}
servers:
  - url: http://127.0.0.1:8080
paths:
  /api/v1/crawler:
    get:
      operationId: crawl
      summary: Crawl a site
      description: Answers when the crawl ends or reaches the server's deadline. The crawl stops if the caller leaves.
      parameters:
        - name: url
          in: query
          required: true
          description: Where to start. Without a scheme it is https.
          schema: {type: string}
          example: https://example.com/
        - name: depth
          in: query
          description: Most clicks from the start; 0 is the start page alone, and -1 is no limit. The server's -depth is the default and the cap.
          schema: {type: integer, minimum: -1}
        - name: max_pages
          in: query
          description: Most pages to request; -1 is no limit. The server's -max-pages is the default and the cap.
          schema: {type: integer, minimum: -1, not: {const: 0}}
        - name: format
          in: query
          description: The server's -format is the default.
          schema: {type: string, enum: [json, tree, sitemap, html], default: json}
      responses:
        "200":
          description: The tree, whole or truncated.
          headers:
            Crawl-Truncated:
              description: Present if a limit left links unfollowed.
              schema: {$ref: "#/components/schemas/Limit"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PageNode"}
            text/plain:
              schema: {type: string}
            application/xml:
              schema: {type: string}
            text/html:
              schema: {type: string}
        "400":
          $ref: "#/components/responses/Error"
          description: A parameter is missing or malformed, or the sitemap is too large for one file.
        "403":
          $ref: "#/components/responses/Error"
          description: The address is private, or robots.txt forbids the start URL.
        "429":
          $ref: "#/components/responses/Error"
          description: Too many crawls are running. Retry-After says when to try again.
        "502":
          $ref: "#/components/responses/Error"
          description: The start URL or its robots.txt failed.
        "503":
          $ref: "#/components/responses/Error"
          description: The server shut down, or ran short of memory, before the start page arrived.
components:
  responses:
    Error:
      description: A failure.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error: {type: string}
  schemas:
    Limit:
      type: string
      description: The limit that left links unfollowed on a page or below it.
      enum: [stopped, deadline, max_pages, memory, depth, url_length]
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
        status: {type: integer, description: The HTTP status of a failed page.}
        linkedFrom:
          type: array
          description: The pages that link a failed page.
          items: {type: string}
        canonical: {type: string, description: "The URL that the page names as its own, if another."}
        noindex: {type: boolean}
        modified: {type: string, format: date-time, description: From Last-Modified.}
