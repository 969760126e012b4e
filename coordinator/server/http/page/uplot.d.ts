// index.html loads uPlot as a plain script, and its types declare that global.
import "uplot";
