package html

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/internal/report"
)

// tab is a page in headless Chromium.
type tab struct {
	*WithT
	t   *testing.T
	ctx context.Context
}

func startBrowser(t *testing.T) context.Context {
	if os.Getenv("AFTERMATH_INTEGRATION") != "1" {
		t.Skip("needs Chromium: set AFTERMATH_INTEGRATION=1")
	}
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium on PATH: apt-get install chromium")
	}
	// The defaults turn background networking off, and the sandbox for root only.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"), chromedp.WSURLReadTimeout(2*time.Minute))
	ctx, stop := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	NewWithT(t).Expect(chromedp.Do(ctx, chromedp.Navigate("about:blank"))).To(Succeed())
	return ctx
}

func open(browser context.Context, t *testing.T, r *report.Report, width int64, scheme string) tab {
	page := tab{NewWithT(t), t, browser}
	file := filepath.Join(t.TempDir(), "report.html")
	page.Expect(os.WriteFile(file, []byte(render(t, r)), 0o600)).To(Succeed())
	_, err := chromedp.Call(browser, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	page.Expect(err).NotTo(HaveOccurred())
	page.do(chromedp.EmulateViewport(width, 800), chromedp.Navigate((&url.URL{Scheme: "file", Path: file}).String()))
	return page
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	p.Expect(chromedp.Do(p.ctx, steps...)).To(Succeed())
}

func value[T any](p tab, expression string) T {
	p.t.Helper()
	result, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression))
	p.Expect(err).NotTo(HaveOccurred())
	return result
}

func (p tab) shownRequirements() []string {
	return value[[]string](p, `[...document.querySelectorAll(".matrix th code")].filter(e => e.checkVisibility()).map(e => e.textContent)`)
}

// screenshot keeps a picture if AFTERMATH_SCREENSHOTS names a folder.
func (p tab) screenshot(name string) {
	if dir := os.Getenv("AFTERMATH_SCREENSHOTS"); dir != "" {
		picture, err := chromedp.Run(p.ctx, chromedp.FullScreenshot(100))
		p.Expect(err).NotTo(HaveOccurred())
		p.Expect(os.WriteFile(filepath.Join(dir, name+".png"), picture, 0o644)).To(Succeed())
	}
}

// lowestContrast is the WCAG ratio of the least legible text on the page.
const lowestContrast = `(() => {
	const pixel = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
	const luminance = (colour) => {
		pixel.fillStyle = colour;
		pixel.fillRect(0, 0, 1, 1);
		const [r, g, b] = [...pixel.getImageData(0, 0, 1, 1).data].map(v => v / 255).map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
	};
	const behind = (e) => { const c = getComputedStyle(e).backgroundColor; return c === "rgba(0, 0, 0, 0)" ? behind(e.parentElement) : c; };
	return Math.min(...[...document.body.querySelectorAll("*")]
		.filter(e => e.checkVisibility() && [...e.childNodes].some(n => n.nodeType === Node.TEXT_NODE && n.data.trim()))
		.map(e => luminance(getComputedStyle(e).color) / luminance(behind(e))).map(ratio => Math.max(ratio, 1 / ratio)));
})()`

const overflow = `document.documentElement.scrollWidth - document.documentElement.clientWidth`

func TestInABrowser(t *testing.T) {
	browser := startBrowser(t)

	for _, view := range []struct {
		name, scheme, verdict string
		width                 int64
		report                *report.Report
	}{
		{"passing", "light", "Conformant", 1280, run()},
		{"failing", "light", "Nonconformant", 1280, failingRun()},
		{"failing-dark", "dark", "Nonconformant", 1280, failingRun()},
		{"failing-narrow", "light", "Nonconformant", 340, failingRun()},
	} {
		t.Run(view.name, func(t *testing.T) {
			p := open(browser, t, view.report, view.width, view.scheme)
			p.screenshot(view.name)
			p.Expect(value[string](p, `document.querySelector("h1").textContent`)).To(Equal(view.verdict))
			p.Expect(value[float64](p, `document.querySelector("h1").getBoundingClientRect().bottom`)).To(BeNumerically("<", 200))
			p.Expect(value[int](p, overflow)).To(BeZero())
			p.Expect(value[float64](p, lowestContrast)).To(BeNumerically(">=", 4.5))
			red := value[int](p, `+getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]`)
			p.Expect(red < 128).To(Equal(view.scheme == "dark"))
		})
	}

	t.Run("filters, by keyboard", func(t *testing.T) {
		p := open(browser, t, failingRun(), 1280, "light")
		everything := p.shownRequirements()
		p.do(chromedp.SendKeys(chromedp.CSS("#filters input"), "MINE"))
		p.Expect(p.shownRequirements()).To(ConsistOf("leak.failed-start", "leak.parent-killed", "bootstrap.converges", "bootstrap.quiet-retry"))
		p.do(chromedp.KeyEvent(kb.Tab + kb.ArrowDown))
		p.Expect(p.shownRequirements()).To(ConsistOf("leak.failed-start", "bootstrap.quiet-retry"))
		p.do(chromedp.KeyEvent(kb.Tab + kb.ArrowDown + kb.ArrowDown))
		p.Expect(p.shownRequirements()).To(BeEmpty())
		p.Expect(value[string](p, `document.querySelector("output").value`)).To(HavePrefix("0 of "))
		p.do(chromedp.KeyEvent(kb.Tab + kb.Enter))
		p.Eventually(p.shownRequirements, time.Minute).Should(Equal(everything))
	})

	t.Run("a case's link opens its timeline, by keyboard", func(t *testing.T) {
		p := open(browser, t, run(), 1280, "light")
		const shown = `document.querySelector("#result-1:target .timeline")?.checkVisibility() === true`
		p.Expect(value[bool](p, `document.querySelector("#result-1").open`)).To(BeFalse())
		p.do(chromedp.Focus(chromedp.CSS(".matrix .chip")), chromedp.KeyEvent(kb.Enter))
		p.Eventually(func() bool { return value[bool](p, shown) }, time.Minute).Should(BeTrue())
		p.do(chromedp.KeyEvent(kb.Tab))
		p.Expect(value[bool](p, `document.activeElement.matches("#result-1 > summary")`)).To(BeTrue())
	})

	t.Run("a case that did not run is folded away until its link is followed", func(t *testing.T) {
		p := open(browser, t, run(result("leak.clean-stop", "mine", "", report.NotRun)), 1280, "light")
		shown := func() bool { return value[bool](p, `document.querySelector("#not-run .result").checkVisibility()`) }
		p.Expect(shown()).To(BeFalse())
		p.do(chromedp.Focus(chromedp.CSS(".matrix .not-run")), chromedp.KeyEvent(kb.Enter))
		p.Eventually(shown, time.Minute).Should(BeTrue())
	})

	t.Run("the copy button takes the rerun command", func(t *testing.T) {
		p := open(browser, t, failingRun(), 1280, "light")
		p.do(chromedp.Focus(chromedp.CSS("#failures .copy")), chromedp.KeyEvent(kb.Enter))
		p.Expect(value[string](p, `getSelection().toString()`)).To(Equal("make e2e GINKGO_FOCUS='leak.failed-start'"))
	})

	t.Run("many subjects keep readable columns", func(t *testing.T) {
		var results []report.Result
		for i := range 20 {
			results = append(results, result("leak.clean-stop", fmt.Sprint("launcher-", i), "", report.Passed))
		}
		p := open(browser, t, run(results...), 1280, "light")
		p.Expect(value[int](p, `document.querySelector(".matrix td").offsetWidth`)).To(BeNumerically(">", 150))
		p.Expect(value[int](p, overflow)).To(BeZero())
	})

	t.Run("hostile text", func(t *testing.T) {
		p := open(browser, t, hostileRun(hostileText+strings.Repeat("W", 300)), 340, "light")
		p.screenshot("hostile")
		p.Expect(value[string](p, `document.title`)).To(HavePrefix("Aftermath"))
		p.Expect(value[int](p, `document.images.length + document.scripts.length`)).To(Equal(1))
		p.Expect(value[string](p, `document.querySelector(".residue code").textContent`)).To(ContainSubstring("<script>document.title='hit'</script>"))
		p.Expect(value[int](p, overflow)).To(BeZero())
	})
}
