library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;
use work.types.all;

entity storage is
  port (clk, rst_n : in std_logic; a, b : in byte; q : out bytes(0 to 23) := (others => x"e1"));
end;

architecture rtl of storage is
  type grid is array (0 to 2, 5 downto 1) of std_logic_vector(1 downto 0);
  constant table : bytes(3 to 9) := (x"63", x"7c", x"77", x"7b", x"f2", x"6b", x"6f");

  -- Each of these is a keyword of SystemVerilog.
  signal reg, wire, logic : byte := x"a5";
  signal mixed            : byte := x"96";
  signal held             : byte := x"3c";
  signal never            : byte := x"42";
  signal cleared          : byte;
  signal count            : integer range 3 to 9;
  signal hue              : colour;
  signal ram              : bytes(0 to 15) := (3 => x"33", others => x"00");
  signal high             : bytes(35 downto 16) := (others => x"81");
  signal few              : bytes(2 to 4) := (others => x"0f");
  signal cells            : grid := (others => (others => "01"));
  signal state            : pairs(1 downto 0) := (others => ("101", -3, blue, (x"12", x"34")));
  signal x, y             : natural range 0 to 15;
  signal x3, x5, x7       : natural range 0 to 7;
  signal y3, y5           : natural range 0 to 7;
  signal open_gate, gated : std_logic := '0';
  signal slow             : byte := x"00";
begin
  x <= to_integer(unsigned(a(3 downto 0)));
  y <= to_integer(unsigned(b(3 downto 0)));
  x3 <= to_integer(unsigned(a(3 downto 0)) mod 3);
  x5 <= to_integer(unsigned(a(3 downto 0)) mod 5);
  x7 <= to_integer(unsigned(a(3 downto 0)) mod 7);
  y3 <= to_integer(unsigned(b(3 downto 0)) mod 3);
  y5 <= to_integer(unsigned(b(3 downto 0)) mod 5);

  process (clk)
    variable sum  : unsigned(7 downto 0) := x"07";
    variable late : bytes(0 to 15) := (others => x"00");
  begin
    if rising_edge(clk) then
      reg <= reg xor a;
      if b(0) = '1' then wire <= reg; end if;
      mixed(3 downto 0) <= mixed(3 downto 0) xor b(3 downto 0);
      sum := sum + unsigned(a);
      q(0) <= byte(sum);
      count <= 3 when count = 9 else count + 1;
      hue <= red when hue = white else colour'succ(hue);

      if a(7) = '1' then ram(x) <= b; end if;
      if a(6) = '1' then ram(y)(5 downto 2) <= a(7 downto 4); end if;
      q(1) <= ram(y);
      if b(7) = '0' then high(x + 18) <= a; else high(y + 17) <= b; end if;
      late(x) := b;
      q(2) <= late(y);
      few(2 + x3) <= b;
      cells(x3, 1 + y5) <= a(7 downto 6);
      state(x mod 2).Words(1 + y mod 2)(to_integer(unsigned(a(3 downto 1)))) <= b(7);
      state(y mod 2).Count <= to_integer(signed(a(7 downto 5)));
      state(0).Low <= a(2 downto 0);
    end if;
  end process;

  process (clk)
  begin
    if falling_edge(clk) then
      logic <= logic xor reg;
      open_gate <= reg(0);
    end if;
  end process;

  gated <= clk and open_gate;
  slow <= byte(unsigned(slow) + 1) when rising_edge(gated);

  process (clk, rst_n)
  begin
    if rst_n = '0' then
      cleared <= x"c9";
    elsif clk'event and clk = '1' then
      cleared <= cleared(6 downto 0) & (cleared(7) xor a(0));
      q(3) <= a;  -- It has no reset, so it holds during one.
    end if;
  end process;

  held <= a when b(1) = '1';
  mixed(7 downto 4) <= a(3 downto 0) and b(7 downto 4);

  q(4 to 9) <= (reg, wire, mixed, held, never, cleared);
  q(10) <= byte(unsigned'(to_unsigned(colour'pos(hue), 4) & to_unsigned(count, 4)));
  q(11) <= ram(x);
  q(12) <= high(y + 18);
  q(13) <= few(2 + y3);
  q(14) <= cells(y3, 1 + x5) & cells(1, 1 + y5) & cells(x3, 4) & cells(2, 1);
  q(15) <= state(y mod 2).Words(1 + x mod 2);
  q(16) <= state(x mod 2).Low & std_logic_vector(to_signed(state(1).Count, 5));
  q(17) <= table(3 + x7);
  q(18) <= ram(3) xor high(20);
  q(19) <= logic when rising_edge(clk);
  q(20) <= slow;
  -- The others keep the port's initial value.
end;
