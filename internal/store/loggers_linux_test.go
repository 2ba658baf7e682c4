package store_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/urltrack/urltrack/internal/testkit/testprog"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

const (
	quickStart   = "-XX:TieredStopAtLevel=1"
	log4j2Config = `<Configuration><Appenders><RollingFile name="f" fileName="%[1]s/app.log" filePattern="%[1]s/%[2]s">
		<PatternLayout pattern="%%m%%n"/><SizeBasedTriggeringPolicy size="3000"/><DefaultRolloverStrategy max="3" %[3]s/>
		</RollingFile></Appenders><Loggers><Root level="info"><AppenderRef ref="f"/></Root></Loggers></Configuration>`
	logbackConfig = `<configuration><appender name="f" class="ch.qos.logback.core.rolling.RollingFileAppender"><file>%[1]s/app.log</file>
		<rollingPolicy class="ch.qos.logback.core.rolling.FixedWindowRollingPolicy"><fileNamePattern>%[1]s/%[2]s</fileNamePattern>
		<maxIndex>2</maxIndex></rollingPolicy><triggeringPolicy class="ch.qos.logback.core.rolling.SizeBasedTriggeringPolicy">
		<maxFileSize>3000</maxFileSize></triggeringPolicy><encoder><pattern>%%m%%n</pattern></encoder></appender>
		<root level="info"><appender-ref ref="f"/></root>%[3]s</configuration>`
)

func TestRealLoggers(t *testing.T) {
	t.Parallel()
	javac := testprog.Need(t, "javac")
	jars := func(names ...string) (path string) {
		for _, name := range names {
			jar := "/usr/share/java/" + name + ".jar"
			if _, err := os.Stat(jar); err != nil {
				testprog.Need(t, jar)
			}
			path += jar + ":"
		}
		return path
	}
	log4j2, logback, classes := jars("log4j-api", "log4j-core"), jars("logback-core", "logback-classic", "slf4j-api"), t.TempDir()
	output, err := exec.Command(javac, "-J"+quickStart, "-proc:none", "-cp", log4j2+logback, "-d", classes, "testdata/Echo.java").
		CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	java := func(jars, file, config, pattern, more string) func(*watchCase) *exec.Cmd {
		return func(r *watchCase) *exec.Cmd {
			dir := r.TempDir()
			r.ok(os.WriteFile(filepath.Join(dir, file), fmt.Appendf(nil, config, r.Dir, pattern, more), 0o666))
			classPath := jars + classes + ":" + dir
			return exec.Command(testprog.Need(r.T, "java"), quickStart, "-Dlog4j2.disable.jmx=true", "-cp", classPath, "Echo", file)
		}
	}
	for name, logger := range map[string]func(*watchCase) *exec.Cmd{
		"log4j2":              java(log4j2, "log4j2.xml", log4j2Config, "app-%i.log", ""),
		"log4j2 with gzip":    java(log4j2, "log4j2.xml", log4j2Config, "app-%i.log.gz", ""),
		"log4j2 min with zip": java(log4j2, "log4j2.xml", log4j2Config, "app-%i.log.zip", `fileIndex="min"`),
		"logback":             java(logback, "logback.xml", logbackConfig, "app.%i.log", ""),
		"rotatelogs": func(r *watchCase) *exec.Cmd {
			return exec.Command(testprog.Need(r.T, "rotatelogs"), "-e", "-n", "4", r.path("app.log"), "3000B")
		},
	} {
		t.Run(name, func(t *testing.T) {
			whileWatching(t, func(r *watchCase) { logThrough(r, logger(r)) })
		})
	}
}

// logThrough feeds 750 lines to a logger that echoes them. Beside the watch, a second Store scans the folder after each 75.
func logThrough(r *watchCase, logger *exec.Cmd) {
	scans := &watchCase{sniffRig: &sniffRig{T: r.T, out: r.TempDir()}}
	scans.Dir = r.Dir
	// The log that is open is left for the last scan, as a first read of it waits 10 s.
	scans.Ignore = func(name string) bool { return hasWriter(r.path(name)) }
	in, err := logger.StdinPipe()
	r.ok(err)
	out, err := logger.StdoutPipe()
	r.ok(err)
	r.ok(logger.Start())
	echoes := bufio.NewReader(out)
	for day := 1; day <= 10; day++ {
		for line := range strings.Lines(logOfDay(day, 75)) {
			_, err = io.WriteString(in, line)
			r.ok(err)
			_, err = echoes.ReadString('\n')
			r.ok(err)
			time.Sleep(3 * time.Millisecond) // logback looks at its log's size only now and then
		}
		scans.once()
	}
	r.ok(in.Close())
	r.ok(logger.Wait())
	scans.Ignore = nil
	scans.finally(linksToA(750))
	r.finally(linksToA(750))
}

func hasWriter(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return true
	}
	defer f.Close()
	return filestate.WritersOf(f) == filestate.SomeWriters
}
