module github.com/urltrack/urltrack/internal/bench

go 1.26.0

require github.com/urltrack/urltrack v0.0.0

replace github.com/urltrack/urltrack => ../..
