library ieee;
use ieee.std_logic_1164.all;
use work.types.all;

entity Inverter is
  port (D : in byte; Q : inout byte);
end;

architecture rtl of Inverter is
begin
  Q <= not D;
end;

-- What leakline makes of this is compared with GHDL's simulation of it.
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;
use work.types.all;
library old;

entity Constructs is
  generic (
    Offset : integer;
    Invert : boolean := false;
    Name   : string := "none";
    Hue    : colour := red;
    Level  : std_logic := '0';
    Width  : positive := 4;
    Seed   : std_logic_vector(Width - 1 downto 0) := (others => '0'));
  port (Clk, Rst_N : in std_logic; A, B : in byte; Q : out bytes(0 to 71));
end;

architecture rtl of Constructs is
  component Inverter is
    port (D : in byte; Q : inout byte);
  end component;
  signal inverse : byte;
  signal sums : std_logic_vector(31 downto 0);
begin
  u_operators : entity work.operators port map (A, B, Q(0 to 39));
  u_storage : entity work.storage port map (Clk, Rst_N, A, B, Q(40 to 63));
  u_synopsys : entity old.Synopsys generic map (Offset) port map (A, B, sums);

  spread : for i in 3 downto 0 generate
    signal part : byte;
  begin
    part <= sums(8 * i + 7 downto 8 * i);
    Q(64 + i) <= part;
  end generate;

  u_inverter : Inverter port map (A, inverse);
  Q(68) <= inverse when Invert else A;
  Q(69) <= byte(to_unsigned(character'pos(Name(Name'right)), 8));
  Q(70) <= Level & std_logic_vector(to_unsigned(colour'pos(Hue), 7));
  Q(71)(5 downto 0) <= Seed;
  Q(71)(6) <= '1' when Invert nand Width = 6 else '0';
  Q(71)(7) <= '1' when Offset > 0 nor Width = 5 else '0';
end;
