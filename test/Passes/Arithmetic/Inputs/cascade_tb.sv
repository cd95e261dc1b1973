// Compares the DSP48E2 cascade with the portable one, under random operands and enables.
module cascade_tb;
  logic clock = 0;
  int cycle = 0;
  logic [4:0] enable = '1;
  logic [4*26-1:0] a = '0;
  logic [4*18-1:0] b = '0;
  logic [47:0] c = '0;
  logic [3:0] agrees;

  for (genvar n = 1; n <= 4; n++) begin : length
    logic [47:0] expected, actual;
    dot_product #(n, 26, 18, 48, 26'h4080, 48'h20000) portable (
        clock, enable[n:0], a[n*26-1:0], b[n*18-1:0], c, expected);
    dot_product_dsp48e2 #(n, 26, 18, 48, 26'h4080, 48'h20000) mapped (
        clock, enable[n:0], a[n*26-1:0], b[n*18-1:0], c, actual);
    assign agrees[n-1] = expected == actual;
  end

  always #1000 clock = !clock;

  always @(negedge clock) begin
    for (int i = 0; i < 4; i++) begin
      a[i*26+:26] <= $urandom % 4 == 0 ? {1'($urandom), 25'h1ffffff} : 26'($urandom) | 26'h8000;
      b[i*18+:18] <= $urandom % 4 == 0 ? 18'h20000 - 18'($urandom % 2) : 18'($urandom);
    end
    c <= {16'($urandom), $urandom};
    enable <= cycle < 300 ? '1 : 5'($urandom) | 5'($urandom);
    cycle <= cycle + 1;
    if (cycle > 200 && agrees !== '1) $fatal(1, "cycle %0d: %b", cycle, agrees);
    if (cycle == 5000) begin
      $display("the cascades agree");
      $finish;
    end
  end
endmodule
