int tinyflow_square(int x);

int text_score(int length) { return tinyflow_square(length); }
