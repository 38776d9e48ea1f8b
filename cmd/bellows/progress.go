package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

func writesToTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// progressLine rewrites one line of standard error in a terminal, and elsewhere adds a line every few seconds.
type progressLine struct {
	cmd      *cobra.Command
	terminal bool
	shown    time.Time
}

func newProgressLine(cmd *cobra.Command) *progressLine {
	return &progressLine{cmd: cmd, terminal: writesToTerminal(cmd.ErrOrStderr())}
}

func (p *progressLine) show(line string) {
	if p.terminal {
		p.cmd.PrintErr("\r" + line + "\x1b[K")
	} else if time.Since(p.shown) >= 3*time.Second {
		p.cmd.PrintErrln(line)
		p.shown = time.Now()
	}
}

// showBar shows the share of some work that is done, from 0 to 1.
func (p *progressLine) showBar(work string, share float64) {
	const width = 30
	p.show(fmt.Sprintf("%s [%-*s] %3.0f%%", work, width, strings.Repeat("=", int(share*width)), 100*share))
}

func (p *progressLine) clear() {
	if p.terminal {
		p.cmd.PrintErr("\r\x1b[K")
	}
}
