package rekeysim.inet;

//
// ~Ikev2 as strongSwan runs it, with the defaults of swanctl.conf. It sets nothing but parameters of ~Ikev2,
// so an ini file can give the same to ~Ikev2Ppk. See docs/models/strongswan.md.
// ~Ipseq takes all of them but `childSaRules`. A refused rekeying is tried again after 6 to 15 s.
// Limits on received bytes count the padding too.
//
simple Strongswan extends Ikev2 like IRekeyingProtocol
{
    parameters:
        @core(ike);
        @tableInterval(keyInterval; step=1s);
        mode = default("tunnel");
        childSaRules = default("strongswan");
        announceExtensions = default(true);
        nonEspMarker = default(true);
        ikeFragmentSize = default(1280B);
        retryInterval = default(15s);
        dpdInterval = default(0s);
}
