library ieee;
use ieee.std_logic_1164.all;

package gadget_types is
  subtype nibble is std_logic_vector(3 downto 0);
  type shares is array (natural range <>) of nibble;
  type request is record
    Valid : std_logic;
    Data  : shares(1 downto 0);
  end record;
end;

library ieee;
use ieee.std_logic_1164.all;
use work.gadget_types.all;

entity Stage is
  generic (Careless : boolean);
  port (Clk : in std_logic; D : in request; Q : out shares(1 downto 0));
end;

architecture rtl of Stage is
  type state is record
    Kept  : shares(1 downto 0);
    Debug : nibble;
  end record;
  signal R : state;
begin
  process (Clk)
  begin
    if rising_edge(Clk) then
      R.Kept <= D.Data;
      if Careless then
        R.Debug <= D.Data(0) xor D.Data(1);  -- Nothing reads this.
      end if;
    end if;
  end process;
  Q <= R.Kept;
end;

library ieee;
use ieee.std_logic_1164.all;
use work.gadget_types.all;

entity Gadget is
  port (Clk : in std_logic; Req : in request; Q : out shares(1 downto 0));
end;

architecture rtl of Gadget is
  component Flip is
    generic (Mask : integer; Name : string);
    port (D : in nibble; Q : out nibble);
  end component;
  type results is array (4 to 5) of shares(1 downto 0);
  signal Result : results;
begin
  Lanes : for i in 5 downto 4 generate
    U_Stage : entity work.Stage generic map (i = 4) port map (Clk, Req, Result(i));
  end generate;
  U_Flip : Flip generic map (-3, "on") port map (Result(5)(0), Q(0));
  Q(1) <= Result(5)(1);
end;

library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;

entity Xor_Constant is
  generic (Width : positive := 1; Amount : integer := 0; Active : boolean := false; Spare : natural := 0);
  port (D : in unsigned(Width - 1 downto 0); Q : out unsigned(Width - 1 downto 0));
end;

architecture rtl of Xor_Constant is
begin
  Q <= D xor unsigned(to_signed(Amount + Spare, Width)) when Active else D;
end;
