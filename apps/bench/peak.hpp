#pragma once

/// Double-precision multiply-adds a second on one core, with nothing to load and nothing to wait
/// for.
double peak_multiply_adds();
