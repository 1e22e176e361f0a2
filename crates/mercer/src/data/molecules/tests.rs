use super::matching::Matching;
use super::skeleton::Link;
use super::*;
use crate::random::Random;

fn read(smiles: &str) -> Molecule {
    smiles
        .parse()
        .unwrap_or_else(|why| panic!("{smiles}: {why}"))
}

/// Each atom with its hydrogens, such as `CH3 CH2 OH1`.
fn atoms(smiles: &str) -> String {
    let describe = |atom: &Atom| match atom.hydrogens {
        0 => atom.label(),
        count => format!("{}H{count}", atom.label()),
    };
    let atoms = Vec::from_iter(read(smiles).skeleton().atoms.iter().map(describe));
    atoms.join(" ")
}

#[test]
fn hydrogens_charges_and_isotopes_are_read() {
    for (smiles, expected) in [
        ("CC(=O)O", "CH3 C O OH1"),
        ("CS(=O)(=O)N", "CH3 S O O NH2"),
        ("[Na+].[O-]Cl", "Na+ O- Cl"),
        ("[Fe++].[O-2]", "Fe+2 O-2"),
        ("[13CH3][C@@H]([2H])[NH3+:7]", "13CH3 CH1 2H N+H3"),
        ("F/C=C\\Br", "F CH1 CH1 Br"),
        ("[H][H].[H+]", "H H H+"),
        ("[Sc].Sc1cc[se]c1", "Sc SH1 c cH1 cH1 se cH1"),
        ("N->[Pt@SP1]<-N cisplatin, in part", "NH3 Pt NH3"),
        ("C%12CC%(100)%12.*%(100)", "CH2 CH2 CH1 *"),
    ] {
        assert_eq!(atoms(smiles), expected, "{smiles}");
        assert_eq!(read(smiles).doubt(), None, "{smiles}");
    }
}

#[test]
fn spellings_of_one_molecule_agree() {
    for spellings in [
        "Cc1ccccc1O CC1=CC=CC=C1O CC1C=CC=CC=1O OC1:C:C:C:C:C:1C",
        "c1cc[nH]c1 C1=CNC=C1 [H]n1cccc1",
        "c1ccccc1c1ccccc1 c1ccccc1-c1ccccc1",
        "Cc1ccc2ccccc2c1 CC1=CC=C2C=CC=CC2=C1 CC1=CC2=C(C=C1)C=CC=C2",
        "Cn1cnc2c1c(=O)n(C)c(=O)n2C CN1C=NC2=C1C(=O)N(C(=O)N2C)C",
        // Azulene, and biphenylene, whose middle ring is not aromatic but may hold double bonds.
        "Cc1ccc2cccccc12 CC1=CC=C2C=CC=CC=C12 CC1C=CC2=CC=CC=CC2=1",
        "c1ccc2c(c1)-c1ccccc1-2 C1=CC2=C3C=CC=CC3=C2C=C1",
        "O=c1ccc(=O)cc1 O=C1C=CC(=O)C=C1",
        "CN(=O)=O C[N+]([O-])=O",
        "O=n1ccccc1 [O-][n+]1ccccc1 O=N1=CC=CC=C1",
        "CN=N#N CN=[N+]=[N-]",
        "OCl(=O)(=O)=O O[Cl+3]([O-])([O-])[O-]",
        "[Na+].CC([O-])=O C1(=O)[O-].[Na+].C1",
    ] {
        let mut spellings = spellings.split(' ');
        let first = read(spellings.next().unwrap()).invariant();
        for other in spellings {
            assert_eq!(read(other).invariant(), first, "{other}");
        }
    }
    // Decalin and bicyclopentyl have the same neighbourhoods at every radius.
    assert_ne!(
        read("C1CCC2CCCCC2C1").invariant(),
        read("C1CCCC1C1CCCC1").invariant()
    );
    // Tautomers are different structures.
    assert_ne!(
        read("O=c1cccc[nH]1").invariant(),
        read("Oc1ccccn1").invariant()
    );
}

#[test]
fn aromatic_atoms_follow_huckels_rule() {
    for (smiles, expected) in [
        ("C1=CC=CC=C1", 6),
        ("C1=COC=C1", 5),
        ("C1=CCC=C1", 0),
        ("C1=C[CH-]C=C1", 5),
        ("C1=CC=C[CH+]C=C1", 7),
        ("C1=CC=C1", 0),
        ("C1=CC=CC=CC=C1", 0),
        ("O=C1C=CC=CN1", 6),
        ("O=C1C=CC(=O)C=C1", 0),
        ("O=S1C=CC=C1", 0),
        ("C1=CC2=CC=CC=CC2=C1", 10),
        ("C1=CC2=CC=CN2C=C1", 9),
        ("C1CCC2=CC=CC=C2C1", 6),
    ] {
        let molecule = read(smiles);
        let atoms = molecule.skeleton().atoms.iter();
        let found = atoms.filter(|atom| atom.is_aromatic).count();
        assert_eq!(found, expected, "{smiles}");
    }
}

#[test]
fn a_fault_is_named_with_its_position() {
    for (smiles, position, cause) in [
        ("", 1, "found the end"),
        ("CC(C", 3, "never closed"),
        ("CC)C", 3, "closes no branch"),
        ("CC1CC", 3, "ring 1 is never closed"),
        ("C1C1", 4, "fewer than three"),
        ("C=1CC#1", 7, "different bonds"),
        ("CC=", 4, "found the end"),
        ("C==C", 3, "found `=`"),
        ("C()", 3, "found `)`"),
        ("CNa", 3, "found `a`"),
        ("C[Xx]", 3, "an element"),
        ("C[NH4", 6, "`]`"),
        ("C%C", 3, "ring number"),
        ("Cé", 2, "found `é`"),
        ("C[é]", 3, "found `é`"),
        ("Ccc", 2, "in no ring"),
        (&"C".repeat(5001), 5001, "over 5000 atoms"),
    ] {
        let message = smiles.parse::<Molecule>().unwrap_err().to_string();
        let is_placed = message.contains(&format!("position {position}:"));
        assert!(is_placed && message.contains(cause), "{smiles}: {message}");
    }
}

#[test]
fn impossible_chemistry_is_read_with_a_doubt() {
    let doubt = |smiles: &str| read(smiles).doubt().unwrap().to_owned();
    assert!(doubt("CN(C)(C)C").contains("`N` at position 2 has 4 bonds"));
    assert!(doubt("c1ccnc1").contains("alternating"));
    assert_eq!(atoms("c1ccnc1"), "cH1 cH1 cH1 n cH1");
}

#[test]
fn no_text_makes_the_reader_panic() {
    let tokens = Vec::from_iter("c c c c C n N O s 1 1 2 2 3 ( ) = # : . [H] [n+] Cl".split(' '));
    let mut random = Random::new(0, "smiles");
    let mut readable = 0;
    for _ in 0..30_000 {
        let length = 1 + random.below(14);
        let text: String = (0..length)
            .map(|_| tokens[random.below(tokens.len())])
            .collect();
        readable += usize::from(text.parse::<Molecule>().is_ok());
    }
    assert!(readable > 300, "{readable}");
}

/// The most pairs among the atoms from `first` on that are not `taken`, by trying all.
fn most_pairs(links: &[Vec<Link>], first: usize, taken: u32) -> usize {
    let Some(atom) = (first..links.len()).find(|atom| taken >> atom & 1 == 0) else {
        return 0;
    };
    let free = links[atom].iter().map(|link| link.neighbour);
    free.filter(|&other| other > atom && taken >> other & 1 == 0)
        .map(|other| 1 + most_pairs(links, atom + 1, taken | 1 << other))
        .fold(most_pairs(links, atom + 1, taken), usize::max)
}

#[test]
fn matchings_are_as_large_as_any() {
    let mut random = Random::new(0, "matchings");
    for _ in 0..1000 {
        let mut links = vec![Vec::new(); 10];
        for bond in 0..14 {
            let ends = random.sample(links.len(), 2);
            for (atom, neighbour) in [(ends[0], ends[1]), (ends[1], ends[0])] {
                links[atom].push(Link { neighbour, bond });
            }
        }
        let mut matching = Matching::new(&links);
        matching.maximise();
        let paired = matching.partners.iter().flatten().count();
        assert_eq!(paired, 2 * most_pairs(&links, 0, 0));
    }
}
