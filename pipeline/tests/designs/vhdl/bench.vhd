-- Drives constructs as leakline's bench does, from the file "stimulus", and prints its outputs.
library ieee;
use ieee.std_logic_1164.all;
use std.textio.all;
use work.types.all;

entity bench is
end;

architecture run of bench is
  signal clk, rst_n : std_logic := '0';
  signal a, b       : byte := x"00";
  signal q          : bytes(0 to 71);
begin
  measured : entity work.constructs
    generic map (-3, true, "masked", black, '1', 6, "100101")
    port map (clk, rst_n, a, b, q);

  process
    file stimulus  : text open read_mode is "stimulus";
    variable given : line;
    variable shown : line;
    variable next_a, next_b : byte := x"00";

    procedure cycle(running : std_logic) is
    begin
      wait for 1 ns;
      clk <= '1';
      wait for 1 ns;
      a <= next_a;
      b <= next_b;
      rst_n <= running;
      wait for 1 ns;
      clk <= '0';
      wait for 1 ns;
    end;
  begin
    for i in 1 to 4 loop cycle('0'); end loop;
    cycle('1');
    while not endfile(stimulus) loop
      readline(stimulus, given);
      hread(given, next_a);
      hread(given, next_b);
      cycle('1');
      for i in q'range loop hwrite(shown, q(i)); end loop;
      writeline(output, shown);
    end loop;
    wait;
  end process;
end;
